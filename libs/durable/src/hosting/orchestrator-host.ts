import type { Partition, PartitionHost, Silo } from '@granary/cluster';
import {
  Declined,
  hasMemoryFor,
  ignore,
  log,
  monotonicClock,
  oneLine,
  type OrchestratorStatistics,
  PassingMap,
  quote,
} from '@granary/core';
import { type InboxHost, posting, type Received, removalOf } from '@granary/grains';
import { type Change, type InstanceRow, isDuplicate, isFinished } from '@granary/store';
import type { OrchestratorLabel } from '../api/names';
import type { OrchestratorCode } from '../api/orchestration-context';
import type { DurableRuntime } from '../durable-runtime';
import type { Ending } from '../replay/execution';
import { startChild } from './children';
import { Instance } from './instance';
import { type InstanceMessage, lettersForStray } from './messages';
import { type Outcome, Waiters } from './waiters';

/** An orchestrator that this process hosts. */
export interface OrchestratorDefinition extends Required<OrchestratorLabel> {
  /** For tests: each step begins with a replay, and a mismatch fails the instance where it would park it. */
  readonly replaysEveryStep?: boolean;
  create(): Promise<OrchestratorCode> | OrchestratorCode;
}

/** The live instances of one version of one orchestrator, in the partitions that this silo owns. */
export class OrchestratorHost implements PartitionHost, InboxHost {
  readonly residents = new PassingMap<string, Instance>();
  readonly statistics: OrchestratorStatistics;
  private readonly finding = new PassingMap<string, Promise<Instance | undefined>>();
  private readonly waiters = new Waiters();

  constructor(
    readonly runtime: DurableRuntime,
    readonly type: string,
    readonly definition: OrchestratorDefinition,
    private readonly silo: Silo,
  ) {
    this.statistics = runtime.hub.statistics.ofOrchestrator(definition.name);
  }

  partitionFor(id: string): Partition | undefined {
    return this.silo.ownership.partitionFor(this.type, id);
  }

  /** Stores a new instance together with its first steps, if it is this silo's to run. */
  adopt(row: InstanceRow, input: string, changes: Change[]): Promise<void> | undefined {
    const partition = this.partitionFor(row.id);
    if (!partition?.isServing || this.residents.has(row.id) || this.finding.has(row.id)) return undefined;
    if (!hasMemoryFor(input)) return undefined;
    const instance = new Instance(this, partition, row, { input, changes });
    this.residents.set(row.id, instance);
    return instance.open();
  }

  /** Resolves once the instance is in memory and up to date. */
  async wake(id: string): Promise<void> {
    const resident = this.residents.get(id);
    if (resident) resident.poke();
    else await (await this.find(id))?.act(ignore);
  }

  async waitForEnd(id: string, timeoutMs: number): Promise<Outcome | null> {
    const partition = this.partitionFor(id);
    if (!partition?.isServing) throw new Declined('the silo that it reached does not own it');
    const ended = this.waiters.wait(id, partition, monotonicClock.now() + timeoutMs);
    if (this.residents.has(id)) return ended;
    const row = await this.findLive(id);
    if (!row) this.waiters.answer(id, null);
    else if (row.status === 'Pending') this.wake(id).catch(ignore);
    return ended;
  }

  async deliver(id: string, messages: Received[], completeAt: number | undefined): Promise<number> {
    const start = messages.findIndex(([{ method }]) => method === 'start');
    if (start === 0) return this.holding(id, (partition) => startChild(this, partition, messages[0]!)).then(() => 1);
    const batch = start < 0 ? messages : messages.slice(0, start);
    const instance = this.residents.get(id) ?? (batch.length > 0 ? await this.find(id) : undefined);
    if (!instance) return batch.length > 0 ? this.holding(id, (partition) => this.discard(id, batch, partition)) : 0;
    let taken = 0;
    const characters = batch.reduce((sum, [, body]) => sum + body.length, 0);
    try {
      await instance.act((episode) => (taken = episode.receive(batch, start < 0 ? completeAt : undefined)), characters);
    } catch (error) {
      // The instance has logged it.
      if (!(error instanceof Declined)) return 0;
      taken = 0;
    }
    // It has ended or continued first, and the messages are for whatever comes after that.
    if (taken === 0 && batch.length > 0 && this.residents.get(id) !== instance)
      this.runtime.grains.inbox!.read({ type: this.type, key: id });
    return taken;
  }

  onGone(instance: Instance, ending: Ending | undefined): void {
    this.residents.delete(instance.id);
    if (ending && ending.status !== 'ContinuedAsNew')
      this.waiters.answer(instance.id, { status: ending.status, output: ending.output });
  }

  onFailure({ id, partition }: Instance, error: unknown): void {
    if (error instanceof Declined || isDuplicate(error) || partition.state === 'gone') return;
    log.error(`The instance ${quote(id)} could not go on, and will be tried again: ${oneLine(error)}`);
  }

  onAcquired(): void {
    this.runtime.orchestrations!.onAcquired();
  }

  isVacant(partition: Partition): boolean {
    return (
      partition.work.size === 0 &&
      this.residentsIn(partition).length === 0 &&
      this.waiters.idsIn(partition).length === 0
    );
  }

  vacate(partition: Partition): Promise<void> {
    return Promise.resolve(this.abandon(partition));
  }

  abandon(partition: Partition): void {
    for (const instance of this.residentsIn(partition)) instance.handOver();
    for (const id of this.waiters.idsIn(partition)) this.waiters.answer(id, null);
  }

  private residentsIn(partition: Partition): Instance[] {
    return [...this.residents.values()].filter((instance) => instance.partition === partition);
  }

  /** Loads a live instance into memory, and queues its replay ahead of any other action. */
  private find(id: string): Promise<Instance | undefined> {
    let found = this.finding.get(id);
    if (found) return found;
    found = this.holding(id, async (partition) => {
      const row = await this.findLive(id);
      if (!row || partition.state === 'gone') return undefined;
      const instance = new Instance(this, partition, row);
      this.residents.set(id, instance);
      void instance.open();
      return instance;
    }).finally(() => this.finding.delete(id));
    this.finding.set(id, found);
    return found;
  }

  private async findLive(id: string): Promise<InstanceRow | undefined> {
    const row = await this.runtime.store!.find({ id });
    return row?.type === this.type && !isFinished(row) ? row : undefined;
  }

  /** Messages for an instance that is not live. The lookup that said so may be older than they are. */
  private async discard(id: string, messages: Received[], { member }: Partition): Promise<number> {
    if (await this.findLive(id)) return 0;
    const letters = messages.flatMap(([, body]) => lettersForStray(JSON.parse(body) as InstanceMessage));
    const effects = letters.map((letter) => posting(letter, this.runtime.grains));
    await member.pipeline.commit([
      ...messages.flatMap(([row]) => removalOf(row)),
      ...effects.flatMap(({ changes }) => changes),
    ]);
    for (const effect of effects) effect.afterCommit?.();
    return messages.length;
  }

  /** Keeps the partition from being handed over during the work. */
  private async holding<T>(id: string, work: (partition: Partition) => Promise<T>): Promise<T> {
    const partition = this.partitionFor(id);
    if (!partition?.isServing) throw new Declined('this silo does not own it');
    partition.work.enter();
    return work(partition).finally(() => partition.work.leave());
  }
}
