import type { Hub } from '@granary/cluster';
import type { TickStatus } from '@granary/grains';
import type { ReminderRow } from '@granary/store';
import { wrapRequest } from '@granary/transport';

/** A tick as other programs get it: in Nest's envelope, with its own times as plain ISO text. */
export function toPublicTick(hub: Hub, row: ReminderRow, tick: TickStatus): [subject: string, data: Buffer] {
  const { id, type, key, name } = row;
  const subject = hub.subjects.tick(row, name);
  const times = { scheduledTime: tick.scheduledTime.toISOString(), firstTickTime: tick.firstTickTime.toISOString() };
  const body = hub.values.encodePublic({ type, key, name, ...tick, ...times }, () => 'a tick');
  return [subject, wrapRequest(subject, `${id}-${tick.scheduledTime.getTime()}`, body)];
}
