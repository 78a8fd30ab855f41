import {
  Declined,
  inBlankContext,
  lastReading,
  messageOf,
  pacer,
  type Receiver,
  type TypeStatistics,
  under,
  type WorkMeter,
} from '@granary/core';
import { type Activation, type Remindable, requireAlive, Turn } from '@granary/grains';
import type { Change, ReminderStore, TickRow } from '@granary/store';
import { type DueReminder, SIGHTING } from './due-reminder';
import { paced } from './paced';
import { toPublicTick } from './public-tick';
import { startTickSpan } from './tick-span';
import { planTick } from './ticks';

/** For this long, a tick of a grain that has been quiet can miss an edit that was made through another silo. */
const SIGHTING_LIFE_MS = 1000;

/**
 * Goes by the reminder as it is when the turn begins, so that one which was changed or removed meanwhile does not tick.
 * The turn's own commit acknowledges the tick.
 */
export class TickTurn extends Turn {
  isAbandoned = false;
  private nextDueAt: number | null = null;
  /** What acknowledges the tick, if it was due. */
  private settlement?: Change;

  constructor(
    private readonly reminder: DueReminder,
    isReentrant: boolean,
    private readonly store: ReminderStore,
    /** The reminders whose tick has not been answered. */
    private readonly ticking: Set<string>,
    /** Takes the time at which the reminder is due next, if ever. */
    private readonly receiver: Receiver<number | null>,
  ) {
    super('receiveReminder', isReentrant ? 'interleave' : 'exclusive');
    ticking.add(reminder.id);
  }

  override get isOwn(): boolean {
    return false;
  }

  meterIn(statistics: TypeStatistics): WorkMeter {
    return statistics.tick;
  }

  run(activation: Activation): unknown {
    const row = this.sightedRow(activation);
    if (!row) return this.readAndTick(activation);
    return pacer.isSliceOver ? this.tickWhenPaced(activation, row) : this.tick(activation, row);
  }

  /** What the service has just read serves, unless the grain has done anything since, or this silo has made an edit. */
  private sightedRow({ transaction }: Activation): TickRow | undefined {
    const sighting = this.reminder[SIGHTING];
    if (!sighting) return undefined;
    const { row, readAt } = sighting;
    const isFresh = lastReading.at - readAt < SIGHTING_LIFE_MS && this.store.editedAt < readAt;
    return isFresh && transaction!.isQuietSince(readAt) ? row : undefined;
  }

  private async readAndTick(activation: Activation): Promise<void> {
    const confirmed = activation.transaction!.confirmed();
    let row;
    try {
      if (confirmed) await confirmed;
      row = await this.store.find(this.reminder);
    } catch (error) {
      throw new Declined(messageOf(error));
    }
    if (row) await this.tickWhenPaced(activation, row);
  }

  private tickWhenPaced(activation: Activation, row: TickRow): unknown {
    // A paced start runs in the context of whichever turn was the first to wait.
    return paced(() => inBlankContext(() => this.tick(activation, row)));
  }

  private tick(activation: Activation, row: TickRow): unknown {
    // It may have been dropped while it waited, and the tick then goes to its successor.
    requireAlive(activation, 'receive a tick');
    const { reminder } = this;
    const { hub } = activation.runtime;
    const now = hub.clock.now();
    const plan = planTick(row, now, hub.values);
    this.settlement = plan && this.store.settle(row, plan.progress);
    this.nextDueAt = (plan ? plan.progress : row)?.dueAt ?? null;
    const tick = plan?.tick;
    if (!tick) return undefined;
    this.span = startTickSpan(reminder, row, 'CONSUMER');
    hub.statistics.tickLateness.observe(now - row.dueAt);
    const { subject, data } = toPublicTick(hub, reminder, tick);
    hub.messenger.requester.announce(subject, data, this.span?.headers);
    return under(this.span, () => (activation.instance as Remindable).receiveReminder(reminder.name, tick));
  }

  override changesOnReturn(): Change[] {
    return this.settlement ? [this.settlement] : [];
  }

  succeed(): void {
    if (this.settle()) this.receiver.resolve(this.nextDueAt);
  }

  fail(error: unknown): void {
    if (this.settle()) this.receiver.reject(error);
  }

  /** Tells whether this is its first outcome. */
  private settle(): boolean {
    if (this.isAbandoned) return false;
    this.ticking.delete(this.reminder.id);
    return (this.isAbandoned = true);
  }
}
