import { type Hub, type Partition, type Service, ServiceCall, type TypeEntry } from '@granary/cluster';
import { describeGrain, forward, log, oneLine, quote, type Receiver, type Span } from '@granary/core';
import type { TickStatus } from '@granary/grains';
import {
  reminderKeyOf,
  type ReminderProgress,
  type ReminderRow,
  type ReminderStore,
  type TickRow,
  type TickStamp,
} from '@granary/store';
import { failureIn } from '@granary/transport';
import { type DueReminder, SIGHTING } from './due-reminder';
import { paced } from './paced';
import { toPublicTick } from './public-tick';
import { startTickSpan } from './tick-span';
import { afterFailure, planTick } from './ticks';

/** What a delivery needs of the reminder service. */
export interface TickSender {
  readonly hub: Hub;
  readonly store: ReminderStore;
  readonly tickGrain: Service<DueReminder, number | null>;
  /** @param nextDueAt Null if it is never due again, and undefined if that is not known. */
  finish(id: string, nextDueAt: number | null | undefined): void;
  warnUnrecorded(reminder: DueReminder, failure: unknown, cause: unknown): undefined;
}

/** One try at one tick, for a grain or for another program. */
export class TickDelivery implements Receiver<number | null> {
  private readonly reminder: DueReminder;

  constructor(
    private readonly sender: TickSender,
    private readonly partition: Partition,
    private readonly stamp: TickStamp,
    readAt: number,
  ) {
    const { type, key, name } = reminderKeyOf(stamp.id);
    const sighting = stamp.definition === null ? undefined : { row: stamp as TickRow, readAt };
    this.reminder = { id: stamp.id, type, key, name, [SIGHTING]: sighting };
  }

  start(): void {
    const entry = this.sender.hub.directory.map.typeNamed(this.reminder.type);
    if (entry) this.send(entry);
    else this.lookUpAndSend().catch((error: unknown) => this.reject(error));
  }

  resolve(nextDueAt: number | null | undefined): void {
    this.sender.finish(this.stamp.id, nextDueAt);
  }

  reject(error: unknown): void {
    void this.backOff(error)
      .catch((cause) => this.sender.warnUnrecorded(this.reminder, error, cause))
      .then((nextDueAt) => this.resolve(nextDueAt));
  }

  /** With a map that is behind, an observer's reply would acknowledge the tick of a grain type that is new. */
  private async lookUpAndSend(): Promise<void> {
    const { directory } = this.sender.hub;
    if (!(await directory.refresh())) throw new Error('the map cannot be read');
    this.send(directory.map.typeNamed(this.reminder.type));
  }

  private send(entry: TypeEntry | undefined): void {
    if (entry?.kind !== 'grain') return forward(this.tickOtherProgram(), this);
    const { sender, reminder } = this;
    new ServiceCall(
      sender.hub,
      sender.tickGrain,
      reminder,
      () => `a tick for ${describeGrain(reminder)}`,
      this,
    ).start();
  }

  /** A grain's owner keeps its ticks from overlapping. Another program relies on a handover waiting for its reply. */
  private async tickOtherProgram(): Promise<number | null> {
    const { partition } = this;
    const { hub, store } = this.sender;
    const row = await store.find(this.reminder);
    if (!row) return null;
    const plan = await paced(() => planTick(row, hub.clock.now(), hub.values));
    if (!plan) return row.dueAt;
    if (!partition.isServing) return null;
    partition.work.enter();
    try {
      if (plan.tick) {
        const span = startTickSpan(this.reminder, row, 'CLIENT');
        const published = this.publish(row, plan.tick, span);
        await (span?.follow(published) ?? published);
      }
      return await this.record(row, plan.progress);
    } finally {
      partition.work.leave();
    }
  }

  private async publish(row: ReminderRow, tick: TickStatus, span: Span | undefined): Promise<void> {
    const { hub } = this.sender;
    hub.statistics.tickLateness.observe(hub.clock.now() - row.dueAt);
    const { subject, data } = toPublicTick(hub, this.reminder, tick);
    const reply = await hub.messenger.requester.request(subject, data, hub.settings.callTimeoutMs, span?.headers);
    const failure = failureIn(reply);
    if (failure !== undefined) throw new Error(`its handler failed: ${oneLine(failure)}`);
  }

  private async backOff(error: unknown): Promise<number | null> {
    const { stamp: tried, sender } = this;
    const row = await sender.store.find(tried);
    // The failure is not that of a replacement, or of a later tick.
    const isSameTick = row?.etag === tried.etag && row.dueAt === tried.dueAt;
    if (!isSameTick || this.partition.state === 'gone') return row?.dueAt ?? null;
    const progress = await paced(() => afterFailure(row, oneLine(error), sender.hub.clock.now()));
    // The first failure, the second, the fourth, and so on.
    if (Number.isInteger(Math.log2(progress.failures))) {
      const what = `The reminder ${quote(row.name)} of ${describeGrain(row)}`;
      log.warn(`${what} has failed ${progress.failures} time(s) in a row, and will tick again: ${progress.lastError}`);
    }
    return this.record(row, progress);
  }

  private async record(row: ReminderRow, progress: ReminderProgress | undefined): Promise<number | null> {
    await this.partition.member.pipeline.commit([this.sender.store.settle(row, progress)]);
    return progress?.dueAt ?? null;
  }
}
