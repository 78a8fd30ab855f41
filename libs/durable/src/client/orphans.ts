import { partitionOf, type Silo } from '@granary/cluster';
import { Chore, type GrainId, grainPath, groupBy } from '@granary/core';
import { type Letter, posting, type Received, removalOf } from '@granary/grains';
import {
  type Change,
  ClusterStore,
  type InboxRow,
  type InstanceRow,
  instances,
  isFinished,
  loadValue,
} from '@granary/store';
import { isOrchestratorType } from '../catalog';
import type { DurableRuntime } from '../durable-runtime';
import { Courier } from '../hosting/courier';
import { Episode } from '../hosting/episode';
import { HistoryLog } from '../hosting/instance-rows';
import { type InstanceMessage, lettersForStray, type Order, type StartMessage } from '../hosting/messages';
import { finishedRow } from '../hosting/next-row';
import type { Program } from '../replay/execution';
import { Run } from '../replay/run';

const INTERVAL_MS = 1000;
const BATCH_MESSAGES = 100;
const NOBODY = '';

type Member = Silo['liveMember'];

interface Work {
  readonly changes: Change[];
  readonly letters: Letter[];
}

/**
 * Terminates instances whose orchestrator no silo hosts, and clears their inboxes. Neither needs their code. It owns
 * their partitions meanwhile, so a silo that comes back with the code cannot run them at the same time.
 */
export class Orphans {
  readonly chore = new Chore('Ending instances that no silo hosts', INTERVAL_MS, () => this.sweep());
  private readonly cluster: ClusterStore;

  constructor(
    private readonly runtime: DurableRuntime,
    private readonly silo: Silo,
  ) {
    this.cluster = new ClusterStore(silo.database);
  }

  private async sweep(): Promise<void> {
    const { member } = this.silo;
    if (!member) return;
    const { hub, grains } = this.runtime;
    const types = this.unhostedTypes(member);
    const messages = types.length > 0 ? await grains.storage!.inbox.needingNoCode(types, BATCH_MESSAGES) : [];
    const inboxes = [...groupBy(messages, grainPath).values()];
    const ownerOf = ({ type, key }: GrainId): string => hub.directory.map.typeNamed(type)!.owners[partitionOf(key)]!;
    try {
      const free = inboxes.map(([first]) => first!).filter((first) => !hub.directory.map.hasMember(ownerOf(first)));
      await this.move(
        member,
        free.map((first) =>
          this.cluster.movePartition({ type: first.type, part: first.part, owner: ownerOf(first) }, member.id),
        ),
      );
      // Only a map that is read after the claims tells whether they have won.
      const isFresh = inboxes.length > 0 && (await hub.directory.refresh());
      const owned = isFresh ? inboxes.filter(([first]) => ownerOf(first!) === member.id) : [];
      for (const inbox of owned) await this.settle(inbox, member);
      if (owned.length > 0) this.chore.runSoon();
    } finally {
      await this.giveBack(member);
    }
  }

  /** One silo is enough to look after them. */
  private unhostedTypes(member: Member): string[] {
    const { types, members } = this.runtime.hub.directory.map.data;
    const [keeper] = members.flatMap(({ id, status }) => (status === 'active' ? id : [])).sort();
    if (keeper !== member.id) return [];
    return types
      .map(({ type }) => type)
      .filter((type) => isOrchestratorType(type) && !members.some(({ hosts }) => hosts.includes(type)));
  }

  /** It goes by the map, and so makes up for an earlier try that has failed. */
  private giveBack(member: Member): Promise<void> {
    const { hub, orchestrations } = this.runtime;
    const foreign = hub.directory.map.data.types.filter(
      ({ type }) => isOrchestratorType(type) && !orchestrations!.hosts.has(type),
    );
    return this.move(
      member,
      foreign.flatMap(({ type, owners }) =>
        owners.flatMap((owner, part) =>
          owner === member.id ? this.cluster.movePartition({ type, part, owner }, NOBODY) : [],
        ),
      ),
    );
  }

  private async move(member: Member, moves: Change[]): Promise<void> {
    if (moves.length === 0) return;
    await member.pipeline.commit([...moves, this.cluster.newMapVersion()]);
    this.runtime.hub.directory.announceChange();
  }

  private async settle(inbox: InboxRow[], member: Member): Promise<void> {
    const { store, grains } = this.runtime;
    const { type, key } = inbox[0]!;
    const messages = await this.withBodies(inbox);
    const row = await store!.find({ id: key });
    const orders = messages.filter(([{ method }]) => method === 'terminate');
    const { changes, letters } =
      row?.type === type && !isFinished(row) ? await this.terminate(row, orders) : discarding(messages);
    const unborn = await this.cancelStarts({ type, key }, orders);
    const effects = letters.map((letter) => posting(letter, grains));
    await member.pipeline.commit([...changes, ...unborn, ...effects.flatMap((effect) => effect.changes)]);
    for (const effect of effects) effect.afterCommit?.();
  }

  /** As its owner would: it frees its locks, ends its children and answers its parent. */
  private async terminate(row: InstanceRow, orders: Received[]): Promise<Work> {
    const { hub, store } = this.runtime;
    // A run that differs from its history keeps its ledger, and never turns to its program.
    const run = Object.assign(new Run({} as Program), { mismatch: 'No silo has its code.' });
    const history = new HistoryLog(row.run);
    for await (const events of history.read(store!)) for (const event of events) run.replay(event);
    const episode = new Episode(run, row, Math.ceil(hub.clock.now()), hub.errors);
    episode.receive(orders, undefined);
    const { ending, events, changes, now } = episode;
    if (ending?.status !== 'Terminated') return episode;
    new Courier(this.runtime, episode).sendEnd();
    history.append([...events, { type: 'Finished', status: ending.status, at: now }], changes);
    changes.push(instances.put(finishedRow(episode, undefined, ending)));
    return episode;
  }

  /** A child whose parent has ended before it could start must not start when its code comes back. */
  private async cancelStarts(child: GrainId, orders: Received[]): Promise<Change[]> {
    const tokens = orders.flatMap(([, body]) => (JSON.parse(body) as Order).parentToken ?? []);
    if (tokens.length === 0) return [];
    const { messages } = await this.runtime.grains.storage!.inbox.dueFor(child);
    const starts = await this.withBodies(messages.filter(({ method }) => method === 'start'));
    return starts.flatMap(([row, body]) =>
      tokens.includes((JSON.parse(body) as StartMessage).parent.token) ? removalOf(row) : [],
    );
  }

  private withBodies(messages: InboxRow[]): Promise<Received[]> {
    return Promise.all(messages.map(async (message) => [message, await loadValue(message.args, this.silo.database)]));
  }
}

function discarding(messages: Received[]): Work {
  return {
    changes: messages.flatMap(([row]) => removalOf(row)),
    letters: messages.flatMap(([, body]) => lettersForStray(JSON.parse(body) as InstanceMessage)),
  };
}
