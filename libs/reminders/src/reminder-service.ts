import {
  type Hub,
  type Partition,
  type PartitionHost,
  type Service,
  ServiceCall,
  type Silo,
  type TypeEntry,
} from '@granary/cluster';
import {
  Batcher,
  describeGrain,
  forward,
  ignore,
  log,
  monotonicClock,
  oneLine,
  quote,
  type Receiver,
  type Span,
} from '@granary/core';
import type { TickStatus } from '@granary/grains';
import {
  DueLoader,
  reminderKeyOf,
  type ReminderProgress,
  type ReminderRow,
  reminders,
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

/** The partitioned type whose keys are the ids of reminders. No grain can have this name. */
export const REMINDER_SERVICE = '(reminder-service)';

const MAX_TICKS_IN_FLIGHT = 50_000;
const TICKS_PER_BATCH = 500;
const WARNING_INTERVAL_MS = 10_000;

/** Sends the ticks of the reminders in this silo's partitions of the service. */
export class ReminderService implements PartitionHost {
  private readonly loader: DueLoader<ReminderRow, string>;
  /** For each reminder whose tick is out, whether it has been fired again since. */
  private readonly inFlight = new Map<string, boolean>();
  /** A burst is checked batch by batch, so that its first ticks go out before its last have been read. */
  private readonly fired = new Batcher((ids: string[]) => this.sendThoseDue(ids), TICKS_PER_BATCH);
  private nextUnrecordedWarningAt = 0;

  constructor(
    private readonly hub: Hub,
    private readonly silo: Silo,
    private readonly store: ReminderStore,
    private readonly tickGrain: Service<DueReminder, number | null>,
  ) {
    const { database } = silo;
    this.loader = new DueLoader(database, hub.clock, {
      table: reminders,
      columns: [],
      type: database.sql`${REMINDER_SERVICE}`,
      owner: () => silo.member?.id,
      targetOf: ({ id }) => id,
      identify: (id) => id,
      fire: (id) => this.fire(id),
      isBehind: () => this.fired.hasBacklog,
    });
    silo.host({ type: REMINDER_SERVICE, kind: 'service', methods: [] }, this);
  }

  start(): void {
    this.loader.start();
  }

  stop(): Promise<void> {
    return this.loader.stop();
  }

  expect(id: string, dueAt: number): void {
    this.loader.expect(id, dueAt);
  }

  onAcquired(): void {
    this.loader.sweepSoon();
  }

  isVacant(partition: Partition): boolean {
    return partition.work.size === 0;
  }

  vacate(partition: Partition): Promise<void> {
    return partition.work.empty();
  }

  abandon(): void {}

  private fire(id: string): void {
    if (this.inFlight.has(id)) return void this.inFlight.set(id, true);
    if (!this.partitionOf(id)?.isServing || this.inFlight.size >= MAX_TICKS_IN_FLIGHT) return;
    this.inFlight.set(id, false);
    void this.fired.add(id);
  }

  /** An alarm may outlive its reminder, and must not activate a grain then. */
  private async sendThoseDue(ids: string[]): Promise<void> {
    const readAt = monotonicClock.now();
    // With the database away, the sweep finds the reminders again.
    const stamps = await this.store.stamps(ids).catch(ignore);
    if (!stamps) return ids.forEach((id) => this.finish(id, undefined));
    const now = this.hub.clock.now();
    for (const stamp of stamps.sort((a, b) => a.dueAt - b.dueAt)) {
      if (stamp.dueAt <= now) this.deliver(stamp, readAt);
      else this.finish(stamp.id, stamp.dueAt);
    }
    if (stamps.length === ids.length) return;
    const found = new Set(stamps.map(({ id }) => id));
    for (const id of ids) if (!found.has(id)) this.finish(id, null);
  }

  private deliver(stamp: TickStamp, readAt: number): void {
    const { id } = stamp;
    const partition = this.partitionOf(id);
    if (!partition?.isServing) return this.finish(id, undefined);
    const { type, key, name } = reminderKeyOf(id);
    const sighting = stamp.definition === null ? undefined : { row: stamp as TickRow, readAt };
    const reminder: DueReminder = { id, type, key, name, [SIGHTING]: sighting };
    const outcome: Receiver<number | null> = {
      resolve: (nextDueAt) => this.finish(id, nextDueAt),
      reject: (error) =>
        void this.backOff(stamp, partition, error)
          .catch((cause) => this.warnUnrecorded(reminder, error, cause))
          .then((nextDueAt) => this.finish(id, nextDueAt)),
    };
    const send = (entry: TypeEntry | undefined): void => {
      if (entry?.kind !== 'grain') return forward(this.tickOtherProgram(reminder, partition), outcome);
      new ServiceCall(
        this.hub,
        this.tickGrain,
        reminder,
        () => `a tick for ${describeGrain(reminder)}`,
        outcome,
      ).start();
    };
    const entry = this.hub.directory.map.typeNamed(type);
    if (entry) send(entry);
    else this.lookUp(type).then(send, (error: unknown) => outcome.reject(error));
  }

  /** @param nextDueAt Null if it is never due again, and undefined if that is not known. */
  private finish(id: string, nextDueAt: number | null | undefined): void {
    const wasFiredAgain = this.inFlight.get(id);
    this.inFlight.delete(id);
    if (typeof nextDueAt === 'number') this.expect(id, nextDueAt);
    if (wasFiredAgain && nextDueAt !== undefined) this.fire(id);
  }

  private partitionOf(id: string): Partition | undefined {
    return this.silo.ownership.partitionFor(REMINDER_SERVICE, id);
  }

  /** With a map that is behind, an observer's reply would acknowledge the tick of a grain type that is new. */
  private async lookUp(type: string): Promise<TypeEntry | undefined> {
    const { directory } = this.hub;
    if (!(await directory.refresh())) throw new Error('the map cannot be read');
    return directory.map.typeNamed(type);
  }

  /** A grain's owner keeps its ticks from overlapping. Another program relies on a handover waiting for its reply. */
  private async tickOtherProgram(reminder: DueReminder, partition: Partition): Promise<number | null> {
    const { hub } = this;
    const row = await this.store.find(reminder);
    if (!row) return null;
    const plan = await paced(() => planTick(row, hub.clock.now(), hub.values));
    if (!plan) return row.dueAt;
    if (!partition.isServing) return null;
    partition.work.enter();
    try {
      if (plan.tick) {
        const span = startTickSpan(row, row, 'CLIENT');
        const published = this.publish(row, plan.tick, span);
        await (span?.follow(published) ?? published);
      }
      return await this.record(row, plan.progress, partition);
    } finally {
      partition.work.leave();
    }
  }

  private async publish(row: ReminderRow, tick: TickStatus, span: Span | undefined): Promise<void> {
    const { hub } = this;
    hub.statistics.tickLateness.observe(hub.clock.now() - row.dueAt);
    const { subject, data } = toPublicTick(hub, row, tick);
    const reply = await hub.messenger.requester.request(subject, data, hub.settings.callTimeoutMs, span?.headers);
    const failure = failureIn(reply);
    if (failure !== undefined) throw new Error(`its handler failed: ${oneLine(failure)}`);
  }

  private async backOff(tried: TickStamp, partition: Partition, error: unknown): Promise<number | null> {
    const row = await this.store.find(tried);
    // The failure is not that of a replacement, or of a later tick.
    const isSameTick = row?.etag === tried.etag && row.dueAt === tried.dueAt;
    if (!isSameTick || partition.state === 'gone') return row?.dueAt ?? null;
    const progress = await paced(() => afterFailure(row, oneLine(error), this.hub.clock.now()));
    // The first failure, the second, the fourth, and so on.
    if (Number.isInteger(Math.log2(progress.failures))) {
      const what = `The reminder ${quote(row.name)} of ${describeGrain(row)}`;
      log.warn(`${what} has failed ${progress.failures} time(s) in a row, and will tick again: ${progress.lastError}`);
    }
    return this.record(row, progress, partition);
  }

  /** The reminder stays due, so the sweep finds it again. In an outage every tick ends here, and few are logged. */
  private warnUnrecorded(reminder: DueReminder, failure: unknown, cause: unknown): undefined {
    if (monotonicClock.now() < this.nextUnrecordedWarningAt) return;
    this.nextUnrecordedWarningAt = monotonicClock.now() + WARNING_INTERVAL_MS;
    log.warn(
      `A tick for ${describeGrain(reminder)} has failed (${oneLine(failure)}), and will come again without a backoff, ` +
        `since the failure could not be recorded: ${oneLine(cause)}`,
    );
  }

  private async record(
    row: ReminderRow,
    progress: ReminderProgress | undefined,
    { member }: Partition,
  ): Promise<number | null> {
    await member.pipeline.commit([this.store.settle(row, progress)]);
    return progress?.dueAt ?? null;
  }
}
