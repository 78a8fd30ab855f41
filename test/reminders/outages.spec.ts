import type { Alarm, RecordedTick } from '../fixtures/alarm-silo';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { runSql } from '../support/sql';
import { TestHub } from '../support/test-hub';

const HOUR_MS = 3_600_000;
const options = { lease: '2s' };
let hub: TestHub;
beforeEach(async () => void (hub = await TestHub.create()));

async function connect() {
  const { grains, reminders } = await hub.client();
  return { reminders, ticksOf: (key: string): Promise<RecordedTick[]> => grains.get<Alarm>('alarm', key).ticks() };
}

describe('reminders through outages', () => {
  it('keep firing, in phase, when every silo is replaced and no grain is called', async () => {
    const [killed, stopped] = await Promise.all([hub.spawn('alarm-silo', options), hub.spawn('alarm-silo', options)]);
    const { reminders, ticksOf } = await connect();
    const keys = range(20).map((index) => `k${index}`);
    const made = await Promise.all(
      keys.map((key, index) => reminders.register({ type: 'alarm', key, name: 'beat', dueTime: index, period: '1s' })),
    );
    await eventually(() => keys.forEach((key) => expect(killed.output + stopped.output).toContain(`tick ${key} `)));

    await Promise.all([killed.kill(), stopped.stop()]);
    const successor = await hub.spawn('alarm-silo', options);
    await eventually(() => keys.forEach((key) => expect(successor.output).toContain(`tick ${key} `)), 30_000);
    for (const { key, firstTickTime } of made) {
      let place = -1;
      for (const tick of await ticksOf(key)) {
        expect(tick.scheduledAt).toBe(firstTickTime.getTime() + 1000 * (place += 1 + tick.missed));
      }
      expect(place).toBeGreaterThan(0);
    }
  });

  it('give one tick with a count after eight hours down, or none if they skip, and none if cancelled', async () => {
    const first = await hub.spawn('alarm-silo', options);
    const { reminders, ticksOf } = await connect();
    const alarm = { type: 'alarm', key: 'k', period: '1m' };
    // Moved back by whole hours, its last tick is 15 s old, which is too late for one that skips.
    const dueTime = new Date(Date.now() + HOUR_MS - 15_000);
    await reminders.register({ ...alarm, name: 'counts', dueTime });
    await reminders.register({ ...alarm, name: 'skips', dueTime, missed: 'skip' });
    await reminders.register({ ...alarm, name: 'cancel', dueTime: 0 });
    await eventually(async () => expect(await ticksOf('k')).toMatchObject([{ name: 'cancel' }]));

    await first.kill();
    const shift = `scheduled_at = scheduled_at - ${9 * HOUR_MS}, due_at = due_at - ${9 * HOUR_MS}`;
    await runSql(hub.databaseUrl, `UPDATE granary_reminders SET ${shift} WHERE hub = ?`, [hub.name]);
    await hub.spawn('alarm-silo', options);

    const lastMissed = dueTime.getTime() - HOUR_MS;
    const nextTickTime = new Date(lastMissed + 60_000);
    await eventually(async () =>
      expect(await reminders.list()).toMatchObject(['counts', 'skips'].map((name) => ({ name, nextTickTime }))),
    );
    expect(await ticksOf('k')).toMatchObject([
      { name: 'cancel' },
      { name: 'counts', scheduledAt: lastMissed, missed: 480 },
    ]);
  });

  it("bring a one-shot's tick to another silo when the first is killed inside the handler", async () => {
    const doomed = await hub.spawn('alarm-silo', options, { HANG: '1' });
    const { reminders, ticksOf } = await connect();
    const { firstTickTime } = await reminders.register({ type: 'alarm', key: 'k', name: 'once', dueTime: 0 });
    await eventually(() => expect(doomed.output).toContain('tick k once'));

    await doomed.kill();
    const successor = await hub.spawn('alarm-silo', options);
    await eventually(() => expect(successor.output).toContain('tick k once'));
    expect(await ticksOf('k')).toMatchObject([{ scheduledAt: firstTickTime.getTime(), pid: successor.pid }]);
    expect(await reminders.list()).toEqual([]);
  });
});
