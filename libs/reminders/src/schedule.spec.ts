import { DEFAULT_LIMITS, ValueCodec } from '@granary/core';
import { parseSchedule } from './schedule';

const parse = (schedule: unknown): unknown => parseSchedule(schedule, new ValueCodec(DEFAULT_LIMITS));

describe('parseSchedule', () => {
  it.each([
    [{ period: '1h' }, { due: 3_600_000, periodMs: 3_600_000, missed: 'once' }],
    [
      { dueTime: 0, period: 1000 },
      { due: 0, periodMs: 1000 },
    ],
    [{ dueTime: '1970-01-01T09:00:01+09:00' }, { due: { at: 1000 }, periodMs: undefined }],
    [{ cron: ' 0  9 * * MON-FRI ' }, { cron: '0 9 * * MON-FRI', timeZone: 'UTC' }],
    [{ cron: '0 0 L * *' }, { cron: '0 0 L * *' }],
    [{ cron: '0 0 * * 1#2' }, { cron: '0 0 * * 1#2' }],
    [{ cron: '0 0 12 ? * 5L' }, { cron: '0 0 12 ? * 5L' }],
    [{ cron: '@daily', missed: 'skip' }, { missed: 'skip' }],
  ])('reads %j', (given, expected) => {
    expect(parse(given)).toMatchObject(expected);
  });

  it.each([
    [undefined, /expected object/],
    [{}, /Give a dueTime, a period, or a cron/],
    [{ period: 999 }, /period: must be at least 1s/],
    [{ period: 'hourly' }, /period: .*'hourly'/],
    [{ dueTime: -1 }, /dueTime: .*-1/],
    [{ dueTime: new Date(NaN) }, /dueTime: .*Invalid Date/],
    [{ dueTime: '2027-01-01T09:00:00' }, /dueTime: /],
    [{ dueTime: 0, interval: '1h' }, /interval/],
    [{ dueTime: 0, missed: 'skip' }, /only tick of a one-shot/],
    [{ period: '1h', timeZone: 'UTC' }, /only with cron/],
    [{ cron: '* * * * *', period: '1h' }, /either cron/],
    [{ cron: '' }, /five fields/],
    [{ cron: '0 9' }, /five fields/],
    [{ cron: '61 * * * *' }, /is wrong/],
    [{ cron: '@sometimes' }, /is wrong/],
    [{ cron: '0 0 30 2 *' }, /never comes round/],
    [{ cron: '0 0 31 4,6 *' }, /never comes round/],
    [{ cron: '* * * * *', timeZone: 'Mars/Olympus' }, /not an IANA time zone/],
  ])('refuses %j', (given, message) => {
    expect(() => parse(given)).toThrow(message);
    expect(() => parse(given)).toThrow(expect.objectContaining({ code: 'GRANARY_INVALID_SCHEDULE' }) as Error);
  });
});
