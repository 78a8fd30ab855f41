import { DEFAULT_LIMITS, ValueCodec } from '@granary/core';
import type { ReminderRow } from '@granary/store';
import { createRow } from './reminder-row';
import { afterFailure, planTick } from './ticks';

const values = new ValueCodec(DEFAULT_LIMITS);

function rowOf(periodMs: number | undefined, missed: 'once' | 'skip' = 'once'): ReminderRow {
  return createRow({ type: 'account', key: 'alice', name: 'job' }, { due: 0, periodMs, missed }, 0);
}

function failed(row: ReminderRow, times: number): ReminderRow {
  return times === 0 ? row : failed({ ...row, ...afterFailure(row, 'no', row.dueAt) }, times - 1);
}

describe('ticks', () => {
  it('are not planned before they are due', () => {
    expect(planTick(rowOf(1000), -0.1, values)).toBeUndefined();
  });

  it('back off by doubling, up to five minutes', () => {
    const waits = [0, 1, 2, 1100].map(
      (times) => failed(rowOf(undefined), times + 1).dueAt - failed(rowOf(undefined), times).dueAt,
    );
    expect(waits).toEqual([500, 1000, 2000, 300_000]);
  });

  it('come again until the next is due, which comes on time and counts them', () => {
    const [again, next] = [failed(rowOf(2000), 2), failed(rowOf(2000), 3)];
    expect(planTick(again, again.dueAt, values)?.tick).toMatchObject({ scheduledTime: new Date(0), missed: 0 });
    expect(planTick(next, 2000, values)?.tick).toMatchObject({ scheduledTime: new Date(2000), missed: 1 });
  });

  it('are skipped after downtime, but not after a takeover or a backoff', () => {
    const row = rowOf(600_000, 'skip');
    const retry = failed(row, 8);
    expect(planTick(row, 7000, values)?.tick).toBeDefined();
    expect(planTick(retry, retry.dueAt, values)?.tick).toMatchObject({ scheduledTime: new Date(0) });
    expect(planTick(row, 1_200_001, values)).toEqual({
      progress: { scheduledAt: 1_800_000, dueAt: 1_800_000, failures: 0, lastError: null },
    });
  });
});
