import { getOrCreate } from '@granary/core';
import { CronExpressionParser } from 'cron-parser';
import { restOfDay } from './cron-day';

/** Counting a cron schedule's ticks costs a step each. */
export const MAX_COUNTED_CRON_TICKS = 1000;

// After downtime, a thousand reminders that each worked out the same steps would stall the silo past its lease.
const knownSteps = new Map<string, number>();
const MAX_KNOWN_STEPS = 50_000;

export interface GridShape {
  readonly periodMs?: number;
  readonly cron?: string;
  readonly timeZone?: string;
}

export interface GridPosition {
  /** The last tick that is due. */
  readonly latest: number;
  /** The ticks from the given one up to that one, which is not counted. */
  readonly passed: number;
  readonly next: number | undefined;
}

/** Gives a cron expression's ticks after an instant. The seed fixes what its `H` fields stand for. */
export function cronTicks({ cron, timeZone }: GridShape, seed: string, after: number): () => number {
  const ticks = CronExpressionParser.parse(cron!, { tz: timeZone, hashSeed: seed });
  const schedule = `${cron} ${ticks.stringify(true)} ${timeZone}`;
  let last = after;
  const step = (): number => {
    if (knownSteps.size >= MAX_KNOWN_STEPS) knownSteps.clear();
    ticks.reset(new Date(last));
    return ticks.next().getTime();
  };
  let today: Iterator<number, void> | undefined;
  return () => {
    const sameDay = today?.next();
    if (sameDay && !sameDay.done) return (last = sameDay.value);
    last = getOrCreate(knownSteps, `${last} ${schedule}`, step);
    today = restOfDay(ticks.fields, last, timeZone);
    return last;
  };
}

/** Where a schedule stands now, counted from one of its ticks that is due. */
export function locate(shape: GridShape, seed: string, tick: number, now: number): GridPosition {
  const { periodMs, cron } = shape;
  if (cron) return locateOnCron(shape, seed, tick, now);
  if (!periodMs) return { latest: tick, passed: 0, next: undefined };
  const passed = Math.floor((now - tick) / periodMs);
  return { latest: tick + passed * periodMs, passed, next: tick + (passed + 1) * periodMs };
}

/** It steps from tick to tick. Starting from now would miss one that a clock change has put off. */
function locateOnCron(shape: GridShape, seed: string, tick: number, now: number): GridPosition {
  let following = cronTicks(shape, seed, tick);
  let position = { latest: tick, passed: 0, next: following() };
  while (position.next <= now) {
    if (position.passed === MAX_COUNTED_CRON_TICKS) {
      const options = { tz: shape.timeZone, hashSeed: seed, currentDate: new Date(Math.floor(now) + 1) };
      const latest = CronExpressionParser.parse(shape.cron!, options).prev().getTime();
      following = cronTicks(shape, seed, latest);
      return { latest, passed: MAX_COUNTED_CRON_TICKS, next: following() };
    }
    position = { latest: position.next, passed: position.passed + 1, next: following() };
  }
  return position;
}
