import type { Hub } from '@granary/cluster';
import type { TickStatus } from '@granary/grains';
import type { ReminderKey } from '@granary/store';
import { wrapRequest } from '@granary/transport';
import type { DueReminder } from './due-reminder';

const scheduledTimeText = lastIsoText();
const firstTickTimeText = lastIsoText();

/** A tick as other programs get it: in Nest's envelope, with its own times as plain ISO text. */
export function toPublicTick(hub: Hub, reminder: DueReminder, tick: TickStatus): { subject: string; data: Buffer } {
  const { id, type, key, name } = reminder;
  const { scheduledTime, firstTickTime, period, missed, payload } = tick;
  const subject = hub.subjects.tick(reminder, name);
  const fields = {
    type,
    key,
    name,
    scheduledTime: scheduledTimeText(scheduledTime),
    firstTickTime: firstTickTimeText(firstTickTime),
    period,
    missed,
    payload,
  } satisfies Record<keyof (ReminderKey & TickStatus), unknown>;
  const body = payload === undefined ? JSON.stringify(fields) : hub.values.encodePublic(fields, () => 'a tick');
  return { subject, data: wrapRequest(subject, `${id}-${scheduledTime.getTime()}`, body) };
}

/** `toISOString` is slow, and the ticks of a burst share their times. */
function lastIsoText(): (time: Date) => string {
  let [instant, text] = [NaN, ''];
  return (time) => {
    if (time.getTime() !== instant) [instant, text] = [time.getTime(), time.toISOString()];
    return text;
  };
}
