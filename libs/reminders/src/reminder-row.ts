import { randomUUID } from 'node:crypto';
import { partitionOf } from '@granary/cluster';
import { digest, instantOf, type ValueCodec } from '@granary/core';
import type { Reminder } from '@granary/grains';
import { reminderId, type ReminderKey, type ReminderRow } from '@granary/store';
import { cronTicks } from './grid';
import type { Schedule } from './schedule';

/** What a row's `definition` holds. */
export interface Definition extends Omit<Schedule, 'due'> {
  readonly firstTickAt: number;
}

/** What users see of a row, beside its key. */
export type Standing = Pick<ReminderRow, 'definition' | 'scheduledAt' | 'failures' | 'lastError'>;

export function createRow({ type, key, name }: ReminderKey, schedule: Schedule, now: number): ReminderRow {
  const id = reminderId({ type, key, name });
  const { due, periodMs, cron, timeZone, missed, encodedPayload, trace } = schedule;
  const firstTickAt = cron ? cronTicks(schedule, id, now)() : instantOf(due!, now);
  const definition: Definition = { periodMs, cron, timeZone, missed, encodedPayload, trace, firstTickAt };
  return {
    id,
    type,
    key,
    name,
    part: partitionOf(id),
    // The same cron definition has the same etag, and so leaves the stored row alone.
    etag: cron ? digest([cron, timeZone, missed, encodedPayload]) : randomUUID(),
    definition: JSON.stringify(definition),
    scheduledAt: firstTickAt,
    dueAt: firstTickAt,
    failures: 0,
    lastError: null,
  };
}

export function definitionOf(row: Pick<ReminderRow, 'definition'>): Definition {
  return JSON.parse(row.definition) as Definition;
}

export function payloadOf({ encodedPayload }: Definition, values: ValueCodec): unknown {
  return encodedPayload === undefined ? undefined : values.decode(encodedPayload);
}

export function standingOf({ definition, scheduledAt, failures, lastError }: Standing): Standing {
  return { definition, scheduledAt, failures, lastError };
}

export function toReminder({ type, key, name }: ReminderKey, row: Standing, values: ValueCodec): Reminder {
  const { scheduledAt, failures, lastError } = row;
  const definition = definitionOf(row);
  const { firstTickAt, periodMs, cron, timeZone, missed } = definition;
  return {
    type,
    key,
    name,
    firstTickTime: new Date(firstTickAt),
    nextTickTime: new Date(scheduledAt),
    period: periodMs,
    cron,
    timeZone,
    missed,
    payload: payloadOf(definition, values),
    failures,
    lastError: lastError ?? undefined,
  };
}
