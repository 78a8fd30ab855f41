import type { ValueCodec } from '@granary/core';
import type { TickStatus } from '@granary/grains';
import type { ReminderProgress, ReminderRow, TickRow } from '@granary/store';
import { locate } from './grid';
import { definitionOf, payloadOf } from './reminder-row';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 5 * 60_000;
/** Longer than a takeover, so that only downtime makes `missed: 'skip'` skip a tick. */
const SKIP_AFTER_MS = 10_000;

export interface TickPlan {
  /** Absent when the tick is skipped. */
  readonly tick?: TickStatus;
  /** The reminder once the tick is acknowledged. Absent when that is its end. */
  readonly progress?: ReminderProgress;
}

/** What to do about a reminder now, if it is due. */
export function planTick(row: TickRow, now: number, values: ValueCodec): TickPlan | undefined {
  if (row.dueAt > now) return undefined;
  const definition = definitionOf(row);
  const { latest, passed, next } = locate(definition, row.id, row.scheduledAt, now);
  const progress = next === undefined ? undefined : { scheduledAt: next, dueAt: next, failures: 0, lastError: null };
  const skips = definition.missed === 'skip';
  // A retry is late on purpose, so lateness counts from when the attempt was due.
  if (skips && (now - row.dueAt > SKIP_AFTER_MS || latest > row.dueAt)) return { progress };
  const tick: TickStatus = {
    scheduledTime: new Date(latest),
    firstTickTime: new Date(definition.firstTickAt),
    period: definition.periodMs,
    missed: skips ? 0 : passed,
    payload: payloadOf(definition, values),
  };
  return { tick, progress };
}

/** The same tick comes again after a backoff, or else the next one comes on time and counts it as missed. */
export function afterFailure(row: ReminderRow, error: string, now: number): ReminderProgress {
  const { next = Infinity } = locate(definitionOf(row), row.id, row.scheduledAt, now);
  const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** row.failures, LONGEST_BACKOFF_MS);
  const dueAt = Math.min(Math.ceil(now + backoffMs), next);
  return { scheduledAt: row.scheduledAt, dueAt, failures: row.failures + 1, lastError: error };
}
