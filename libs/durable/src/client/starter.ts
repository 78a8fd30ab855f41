import type { RemoteService, Silo } from '@granary/cluster';
import { type Describe, isGranaryError, monotonicClock, quote } from '@granary/core';
import { type Change, type InstanceRow, instances, InstanceStore, isDuplicate, isFinished } from '@granary/store';
import type { EntityManager } from 'typeorm';
import type { OrchestratorLabel } from '../api/names';
import type { DurableRuntime } from '../durable-runtime';
import { type NewInstance, newRunId, pendingRow } from '../hosting/instance-rows';
import type { Outcome } from '../hosting/waiters';
import { instanceExists } from './refusals';

export type IfExists = 'fail' | 'return' | 'replace';

export interface Start {
  readonly id?: string;
  readonly input: string;
  readonly ifExists: IfExists;
  readonly transaction?: EntityManager;
  /** The answer may wait this long for the instance to end. */
  readonly waitMs?: number;
}

interface StartRequest extends NewInstance {
  readonly ifExists: IfExists;
  /** The id is random, and this is the first try. */
  readonly isUnheardOf: boolean;
  readonly waitMs?: number;
}

/** Stores new instances: on their owner, with their first steps, or through any silo while no owner is up. */
export class Starter {
  private readonly send: RemoteService<StartRequest, Outcome | null>;

  constructor(private readonly runtime: DurableRuntime) {
    const { hub } = runtime;
    const { silo } = hub;
    this.send = hub.service(
      'start',
      silo && ((request) => this.startHere(request, silo)),
      ({ type, id }: StartRequest, isRepeat) => {
        const owner = isRepeat ? undefined : hub.directory.map.addressOfOwner(type, id);
        if (owner && owner !== hub.messenger.address) return owner;
        return silo?.member ? undefined : hub.subjects.anySilo;
      },
    );
  }

  async start(label: OrchestratorLabel, start: Start): Promise<{ id: string; outcome: Outcome | null }> {
    const { hub, catalog } = this.runtime;
    const deadline = hub.callDeadline();
    const birth = newRunId();
    const { id = birth, input, ifExists, waitMs, transaction } = start;
    const describe: Describe = () => `the start of the instance ${quote(id)}`;
    const type = catalog.knownTypeOf(label) ?? (await hub.persist(deadline, describe, () => catalog.typeOf(label)));
    const request = { type, id, input, birth, ifExists, waitMs, isUnheardOf: start.id === undefined };
    if (transaction) return { id, outcome: await this.startWithin(request, transaction) };
    for (; ; request.isUnheardOf = false) {
      try {
        return { id, outcome: await this.send(request, describe) };
      } catch (error) {
        // An instance knows its own start by `birth`, so trying again cannot start it twice.
        const isWorthRepeating =
          isGranaryError(error, 'GRANARY_OUTCOME_UNKNOWN') || isGranaryError(error, 'GRANARY_COMMIT_FAILED');
        if (!isWorthRepeating || monotonicClock.now() >= deadline || hub.phase !== 'serving') throw error;
        await hub.directory.pause();
      }
    }
  }

  private async startHere(request: StartRequest, silo: Silo): Promise<Outcome | null> {
    const { runtime } = this;
    const { type, id, input, waitMs } = request;
    const host = runtime.orchestrations?.hosts.get(type);
    let ended: Promise<Outcome | null> | undefined;
    await this.admit(request, runtime.store!, async (row, changes) => {
      const adopted = host?.adopt(row, input, changes);
      if (adopted) {
        // It may end in its first commit. If that fails, what ends under this id is not this start's to report.
        const waiting = waitMs ? host!.waitForEnd(id, waitMs) : undefined;
        await adopted;
        ended = waiting;
        return;
      }
      await silo.liveMember.pipeline.commit([...changes, instances.insert(row)]);
      runtime.wakeOwner({ type, key: id });
    });
    return ended ?? null;
  }

  private async startWithin(request: StartRequest, manager: EntityManager): Promise<null> {
    const transaction = await this.runtime.hub.join(manager);
    const store = new InstanceStore(transaction.database);
    await this.admit(request, store, (row, changes) => transaction.commit([...changes, instances.insert(row)]));
    return null;
  }

  /** Follows `ifExists`. The id's primary key settles a race, across all orchestrators. */
  private async admit(
    request: StartRequest,
    store: InstanceStore,
    write: (row: InstanceRow, changes: Change[]) => Promise<void>,
  ): Promise<void> {
    const { id, birth, ifExists } = request;
    for (let hasCollided = false; ; hasCollided = true) {
      const existing =
        request.isUnheardOf && !hasCollided
          ? undefined
          : await (hasCollided ? store.findLatest(id) : store.find({ id }));
      if (existing && (existing.birth === birth || ifExists === 'return')) return;
      if (existing && (ifExists === 'fail' || !isFinished(existing))) throw instanceExists(existing);
      const changes = existing ? await store.removal([existing]) : [];
      try {
        return await write(pendingRow(request, this.runtime.hub.clock.now(), changes), changes);
      } catch (error) {
        if (!isDuplicate(error)) throw error;
      }
    }
  }
}
