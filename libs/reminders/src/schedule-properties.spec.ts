import { DEFAULT_LIMITS, ValueCodec } from '@granary/core';
import fc from 'fast-check';
import { cronTicks, locate } from './grid';
import { parseSchedule, type Schedule } from './schedule';

const values = new ValueCodec(DEFAULT_LIMITS);
const NOW = Date.UTC(2030, 2, 9);

/** The schedules that are accepted. The rest must be refused as schedules. */
function accepted(inputs: fc.Arbitrary<unknown>, numRuns: number): Schedule[] {
  const schedules = fc.sample(inputs, { seed: 1, numRuns }).flatMap((input) => {
    try {
      return [parseSchedule(input, values)];
    } catch (error) {
      expect({ input, error }).toMatchObject({ error: { code: 'GRANARY_INVALID_SCHEDULE' } });
      return [];
    }
  });
  expect(schedules.length).toBeGreaterThan(20);
  expect(schedules.length).toBeLessThan(numRuns);
  return schedules;
}

it('an interval is refused, or else has whole times on either side of now', () => {
  const duration = fc.oneof(
    fc.double(),
    fc.nat(),
    fc.date(),
    fc.constantFrom('1.5s', '1ms', '-1h', '1e3s', '9999y', '', null),
  );
  for (const schedule of accepted(fc.record({ dueTime: duration, period: duration }, { requiredKeys: [] }), 2000)) {
    const { latest, next } = locate(schedule, '', 0, NOW);
    expect(latest).toBeLessThanOrEqual(NOW);
    if (schedule.periodMs)
      expect({ schedule, isSound: Number.isSafeInteger(next) && next! > NOW }).toEqual({ schedule, isSound: true });
  }
});

it('a cron expression is refused, or else ticks on and on under any name', () => {
  const odd = fc.constantFrom(...'0 1 2 12 31 60 */7 */0 5-1 1,1 1-5/2 H H/5 H(1-3) L 5L 1#5 ? MON -1'.split(' '));
  const field = fc.oneof({ arbitrary: fc.constant('*'), weight: 2 }, { arbitrary: odd, weight: 1 });
  const cron = fc.array(field, { minLength: 4, maxLength: 7 }).map((fields) => fields.join(' '));
  const timeZone = fc.constantFrom('UTC', 'America/New_York', 'Australia/Lord_Howe', 'Mars/Base');
  for (const [index, schedule] of accepted(fc.record({ cron, timeZone }), 400).entries()) {
    const next = cronTicks(schedule, `name ${index}`, NOW);
    const ticks = [NOW, next(), next(), next()];
    expect({ schedule, ticks }).toEqual({ schedule, ticks: [...new Set(ticks)].sort((a, b) => a - b) });
  }
});
