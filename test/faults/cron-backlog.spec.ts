import { sharesOf } from '../cluster/test-cluster';
import { Logbook } from '../fixtures/logbook';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { runSql } from '../support/sql';
import { TestHub } from '../support/test-hub';
import { SILO } from './mixed-load';

const WEEK_MS = 7 * 24 * 3600_000;

it('silos keep their leases while hundreds of different cron schedules catch up on a week', async () => {
  const hub = await TestHub.create();
  const options = { lease: '2s' };
  const [{ grains, reminders }, ...silos] = await Promise.all([
    hub.client(),
    hub.spawn(SILO, options),
    hub.spawn(SILO, options),
  ]);
  const members = Object.keys(await sharesOf(hub));
  const keys = range(400).map((n) => `book${n}`);
  await Promise.all(
    keys.map((key, n) => {
      const cron = `${n % 60} ${Math.floor(n / 60)}-59 * * * *`;
      return reminders.register({ type: Logbook, key, name: 'cron', cron, timeZone: 'America/New_York' });
    }),
  );

  // With another etag, a tick that is under way cannot undo this.
  const shift = `etag = 'shifted', scheduled_at = scheduled_at - ${WEEK_MS}, due_at = due_at - ${WEEK_MS}`;
  await runSql(hub.databaseUrl, `UPDATE granary_reminders SET ${shift} WHERE hub = ?`, [hub.name]);
  for (const key of keys) {
    const book = grains.get(Logbook, key);
    await eventually(async () =>
      expect(await book.read()).toContainEqual({ id: 'cron missed 1000', at: expect.any(Number) as number }),
    );
  }
  expect(Object.keys(await sharesOf(hub))).toEqual(members);
  for (const { output } of silos) expect(output).not.toContain('readiness false');
});
