import type { RemoteService, Silo } from '@granary/cluster';
import { type Describe, ignore, isGranaryError, monotonicClock, quote } from '@granary/core';
import {
  type Change,
  type HistoryRow,
  type InstanceRow,
  instances,
  isDuplicate,
  isFinished,
  removalByKeys,
} from '@granary/store';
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

/** How a start reaches the database: through a silo's pipeline, or in the app's transaction. */
interface Way {
  find(): Promise<InstanceRow | undefined>;
  removal(existing: InstanceRow): Promise<Change[]>;
  write(row: InstanceRow, changes: Change[]): Promise<void>;
}

/** Stores new instances: on their owner, with their first steps, or through any silo while no owner is up. */
export class Starter {
  private readonly send: RemoteService<StartRequest, Outcome | null>;
  private readonly readOutline: RemoteService<string, HistoryRow[]>;

  constructor(private readonly runtime: DurableRuntime) {
    const { hub } = runtime;
    const { silo } = hub;
    this.readOutline = hub.readService('outline', (run) => runtime.store!.outline(run));
    this.send = hub.service(
      'start',
      silo && ((request) => this.startHere(request, silo)),
      ({ type, id }: StartRequest, isRepeat) => {
        const owner = isRepeat ? undefined : hub.directory.map.addressOfOwner(type, id);
        if (owner && owner !== hub.messenger.address) return owner;
        return silo?.member ? undefined : hub.directory.addressOfAnySilo();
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
    if (transaction !== undefined) return { id, outcome: await this.startWithin(request, transaction) };
    for (let doubt: unknown; ; request.isUnheardOf = false) {
      try {
        return { id, outcome: await this.send(request, describe) };
      } catch (failure) {
        // A refusal would say that nothing was started, which an earlier try may have made untrue.
        const error = (doubt = isGranaryError(failure, 'GRANARY_OVERLOADED') ? (doubt ?? failure) : failure);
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
    const write: Way['write'] = async (row, changes) => {
      const adopted = host?.adopt(row, input, changes);
      if (adopted) {
        // It may end in its first commit. If that fails, what ends under this id is not this start's to report.
        const waiting = waitMs ? host!.waitForEnd(id, waitMs) : undefined;
        // Nobody looks at it until the commit has returned, or at all if that fails.
        waiting?.catch(ignore);
        await adopted;
        ended = waiting;
        return;
      }
      await silo.liveMember.pipeline.commit([...changes, instances.insert(row)]);
      runtime.wakeOwner({ type, key: id });
    };
    await this.admit(request, {
      find: () => runtime.reader.settled(id),
      removal: (existing) => runtime.store!.removal([existing]),
      write,
    });
    return ended ?? null;
  }

  private async startWithin(request: StartRequest, manager: EntityManager): Promise<null> {
    const transaction = await this.runtime.hub.join(manager);
    await this.admit(request, {
      find: () => this.runtime.reader.settledFor(transaction.database, request.id),
      removal: async (row) =>
        removalByKeys(row, await this.readOutline(row.run, () => `reading the history of ${quote(row.id)}`)),
      write: (row, changes) => transaction.commit([...changes, instances.insert(row)]),
    });
    return null;
  }

  /** Follows `ifExists`. The id's primary key settles a race, across all orchestrators. */
  private async admit(request: StartRequest, way: Way): Promise<void> {
    const { birth, ifExists } = request;
    for (let hasCollided = false; ; hasCollided = true) {
      const existing = request.isUnheardOf && !hasCollided ? undefined : await way.find();
      if (existing && (existing.birth === birth || ifExists === 'return')) return;
      if (existing && (ifExists === 'fail' || !isFinished(existing))) throw instanceExists(existing);
      const changes = existing ? await way.removal(existing) : [];
      try {
        return await way.write(pendingRow(request, this.runtime.hub.clock.now(), changes), changes);
      } catch (error) {
        if (!isDuplicate(error)) throw error;
      }
    }
  }
}
