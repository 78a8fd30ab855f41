import { CronDate, type CronFieldCollection } from 'cron-parser';

const DAY_MS = 24 * 3600_000;
const CLOCK_CHANGE_MARGIN_MS = 3 * 3600_000;

/**
 * The ticks that follow a tick on its own day, by arithmetic that is far quicker than the parser's steps. A day near
 * a clock change gives none, and is left to the parser.
 */
export function* restOfDay(
  { hour, minute, second }: CronFieldCollection,
  tick: number,
  timeZone?: string,
): Generator<number, void> {
  const local = new CronDate(tick, timeZone);
  const midnight = tick - sinceMidnight(local.getHours(), local.getMinutes(), local.getSeconds());
  const edges = [midnight - CLOCK_CHANGE_MARGIN_MS, midnight + DAY_MS + CLOCK_CHANGE_MARGIN_MS];
  if (edges.some((edge) => new CronDate(edge, timeZone).getUTCOffset() !== local.getUTCOffset())) return;
  let last = tick;
  for (const h of hour.values.filter((value) => value >= local.getHours())) {
    for (const m of minute.values) {
      for (const s of second.values) {
        const instant = midnight + sinceMidnight(h, m, s);
        if (instant > last) yield (last = instant);
      }
    }
  }
}

function sinceMidnight(hours: number, minutes: number, seconds: number): number {
  return ((hours * 60 + minutes) * 60 + seconds) * 1000;
}
