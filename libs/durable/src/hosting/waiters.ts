import type { Partition } from '@granary/cluster';
import { deadlines, Deferred, getOrCreate, PassingMap } from '@granary/core';
import type { FinalStatus } from '../replay/events';

export interface Outcome {
  readonly status: FinalStatus;
  /** An encoded error, unless the status is Completed. */
  readonly output: string;
}

/** Those who wait for instances to end. Without an outcome they are to look again. */
export class Waiters {
  private readonly byInstance = new PassingMap<
    string,
    { id: string; partition: Partition; waiters: Set<Deferred<Outcome | null>> }
  >();

  async wait(id: string, partition: Partition, deadline: number): Promise<Outcome | null> {
    const entry = getOrCreate(this.byInstance, id, () => ({
      id,
      partition,
      waiters: new Set<Deferred<Outcome | null>>(),
    }));
    const waiter = new Deferred<Outcome | null>();
    const timeout = deadlines.add({ expire: () => waiter.resolve(null) }, deadline);
    entry.waiters.add(waiter);
    const outcome = await waiter.promise;
    timeout.cancel();
    entry.waiters.delete(waiter);
    if (entry.waiters.size === 0 && this.byInstance.get(id) === entry) this.byInstance.delete(id);
    return outcome;
  }

  answer(id: string, outcome: Outcome | null): void {
    this.byInstance.get(id)?.waiters.forEach((waiter) => waiter.resolve(outcome));
    this.byInstance.delete(id);
  }

  idsIn(partition: Partition): string[] {
    return [...this.byInstance.values()].filter((entry) => entry.partition === partition).map(({ id }) => id);
  }
}
