import type { Hub, Partition, PartitionHost, Service, Silo } from '@granary/cluster';
import { Batcher, describeGrain, ignore, log, monotonicClock, oneLine } from '@granary/core';
import { DueLoader, type ReminderRow, reminders, type ReminderStore } from '@granary/store';
import type { DueReminder } from './due-reminder';
import { TickDelivery, type TickSender } from './tick-delivery';

/** The partitioned type whose keys are the ids of reminders. No grain can have this name. */
export const REMINDER_SERVICE = '(reminder-service)';

const MAX_TICKS_IN_FLIGHT = 50_000;
const TICKS_PER_BATCH = 500;
const WARNING_INTERVAL_MS = 10_000;

/** Sends the ticks of the reminders in this silo's partitions of the service. */
export class ReminderService implements PartitionHost, TickSender {
  private readonly loader: DueLoader<ReminderRow, string>;
  /** For each reminder whose tick is out, whether it has been fired again since. */
  private readonly inFlight = new Map<string, boolean>();
  /** A burst is checked batch by batch, so that its first ticks go out before its last have been read. */
  private readonly fired = new Batcher((ids: string[]) => this.sendThoseDue(ids), TICKS_PER_BATCH);
  private nextUnrecordedWarningAt = 0;

  constructor(
    readonly hub: Hub,
    private readonly silo: Silo,
    readonly store: ReminderStore,
    readonly tickGrain: Service<DueReminder, number | null>,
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

  finish(id: string, nextDueAt: number | null | undefined): void {
    const wasFiredAgain = this.inFlight.get(id);
    this.inFlight.delete(id);
    if (typeof nextDueAt === 'number') this.expect(id, nextDueAt);
    if (wasFiredAgain && nextDueAt !== undefined) this.fire(id);
  }

  /** The reminder stays due, so the sweep finds it again. In an outage every tick ends here, and few are logged. */
  warnUnrecorded(reminder: DueReminder, failure: unknown, cause: unknown): undefined {
    if (monotonicClock.now() < this.nextUnrecordedWarningAt) return;
    this.nextUnrecordedWarningAt = monotonicClock.now() + WARNING_INTERVAL_MS;
    log.warn(
      `A tick for ${describeGrain(reminder)} has failed (${oneLine(failure)}), and will come again without a backoff, ` +
        `since the failure could not be recorded: ${oneLine(cause)}`,
    );
  }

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
      const partition = this.partitionOf(stamp.id);
      if (stamp.dueAt > now) this.finish(stamp.id, stamp.dueAt);
      else if (partition?.isServing) new TickDelivery(this, partition, stamp, readAt).start();
      else this.finish(stamp.id, undefined);
    }
    if (stamps.length === ids.length) return;
    const found = new Set(stamps.map(({ id }) => id));
    for (const id of ids) if (!found.has(id)) this.finish(id, null);
  }

  private partitionOf(id: string): Partition | undefined {
    return this.silo.ownership.partitionFor(REMINDER_SERVICE, id);
  }
}
