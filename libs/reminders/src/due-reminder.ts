import type { ReminderKey, TickRow } from '@granary/store';

/** A symbol, so that it stays out of a message: another process could not tell how old the row is. */
export const SIGHTING = Symbol('sighting');

/** A reminder whose tick is on its way to its grain. */
export interface DueReminder extends ReminderKey {
  readonly id: string;
  /** Its row, from a read that began at that time on the monotonic clock. */
  readonly [SIGHTING]?: { readonly row: TickRow; readonly readAt: number };
}
