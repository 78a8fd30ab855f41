import { CronExpression, CronExpressionParser } from 'cron-parser';
import { cronTicks, locate, MAX_COUNTED_CRON_TICKS } from './grid';

const at = Date.parse;

function inNewYork(cron: string, after: string, count: number): string[] {
  const next = cronTicks({ cron, timeZone: 'America/New_York' }, 'seed', at(after));
  return Array.from({ length: count }, () => new Date(next()).toISOString().slice(5, 16));
}

describe('a cron schedule over a clock change', () => {
  it('ticks an hour later by the clock at a time that is skipped', () => {
    expect(inNewYork('30 2 * * *', '2027-03-13T00:00Z', 3)).toEqual(['03-13T07:30', '03-14T07:30', '03-15T06:30']);
  });

  it('ticks only the first time at a time that comes twice', () => {
    expect(inNewYork('30 1 * * *', '2027-11-06T00:00Z', 3)).toEqual(['11-06T05:30', '11-07T05:30', '11-08T06:30']);
  });

  it('follows the clock at the times beside those', () => {
    expect(inNewYork('30 1 * * *', '2027-03-13T00:00Z', 3)).toEqual(['03-13T06:30', '03-14T06:30', '03-15T05:30']);
    expect(inNewYork('30 2 * * *', '2027-11-06T00:00Z', 3)).toEqual(['11-06T06:30', '11-07T07:30', '11-08T07:30']);
  });

  it('ticks every hour if it is hourly', () => {
    expect(inNewYork('30 * * * *', '2027-11-07T05:00Z', 3)).toEqual(['11-07T05:30', '11-07T06:30', '11-07T07:30']);
  });

  it('does not lose the tick that was put off when the one before it is late', () => {
    const daily = { cron: '30 2 * * *', timeZone: 'America/New_York' };
    expect(locate(daily, '', at('2027-03-13T07:30Z'), at('2027-03-14T07:10Z')).next).toBe(at('2027-03-14T07:30Z'));
  });
});

describe('locate', () => {
  const minutely = { cron: '* * * * *', timeZone: 'UTC' };

  it.each([{ periodMs: 60_000 }, minutely])('finds the last tick that is due on %j', (shape) => {
    expect(locate(shape, '', 0, 59_999.9)).toEqual({ latest: 0, passed: 0, next: 60_000 });
    expect(locate(shape, '', 0, 180_000)).toEqual({ latest: 180_000, passed: 3, next: 240_000 });
  });

  it('stops counting cron ticks at a limit, and still finds the last one', () => {
    const latest = at('2027-01-01T00:00Z');
    for (const now of [latest, latest + 59_999.5]) {
      expect(locate(minutely, '', 0, now)).toEqual({ latest, passed: MAX_COUNTED_CRON_TICKS, next: latest + 60_000 });
    }
  });

  it('works out the missed ticks of one expression once for all its reminders', () => {
    const steps = jest.spyOn(CronExpression.prototype, 'next');
    for (let seed = 0; seed < 50; seed++) {
      expect(locate(minutely, `${seed}`, at('2026-01-01T00:00Z'), at('2026-01-01T08:00Z')).passed).toBe(480);
    }
    expect(steps).toHaveBeenCalledTimes(1);
    steps.mockRestore();
  });

  it.each([
    ['*/7 */25 1-3,22 * * *', 'America/New_York', '2027-03-11'],
    ['0,20,40 0-2,23 * * *', 'America/New_York', '2027-11-04'],
    ['10,40 * * * *', 'Australia/Lord_Howe', '2027-09-30'],
    ['*/30 0,1,23 * * *', 'America/Santiago', '2027-09-01'],
    ['H/20 9-17 * * 1-5', 'Asia/Kathmandu', '2027-01-01'],
  ])('finds the ticks of %s in %s that the parser finds step by step', (cron, timeZone, from) => {
    const parser = CronExpressionParser.parse(cron, { tz: timeZone, hashSeed: 'seed' });
    const next = cronTicks({ cron, timeZone }, 'seed', at(from));
    for (let tick = at(from); tick < at(from) + 7 * 24 * 3600_000;) {
      parser.reset(new Date(tick));
      expect(next()).toBe((tick = parser.next().getTime()));
    }
  });

  it('spreads the reminders of an expression with H, and keeps each in its place', () => {
    const minutesOf = (seed: number, after: number): number =>
      new Date(cronTicks({ cron: 'H * * * *', timeZone: 'UTC' }, `${seed}`, after)()).getUTCMinutes();
    const seeds = [1, 2, 3, 4, 5, 6];
    const minutes = seeds.map((seed) => minutesOf(seed, 0));
    expect(new Set(minutes).size).toBeGreaterThan(1);
    expect(seeds.map((seed) => minutesOf(seed, 1e12))).toEqual(minutes);
  });
});
