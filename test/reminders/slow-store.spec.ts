import { GranaryLifecycle } from '@granary/nest';
import type { GranaryOptions } from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { eventually, Gate } from '../support/eventually';
import { logged } from '../support/test-hub';
import { Recorder, script } from './recorder';

// With a payload this long, the turn reads the reminder itself.
const reminder = { type: Recorder, key: 'alice', name: 'once', dueTime: 0, payload: 'x'.repeat(2000) };

async function start(options?: GranaryOptions) {
  const { app, reminders } = await startEmbedded([Recorder], options);
  const store = app.get(GranaryLifecycle).runtime!.reminders['service']!['store'];
  return { reminders, store, find: jest.spyOn(store, 'find') };
}

it('gives no tick to an activation that was dropped while the reminder was read', async () => {
  const { reminders, store, find } = await start({ limits: { turnTimeout: '1s' } });
  const read = new Gate();
  find.mockImplementationOnce(async (key) => {
    const row = await store.find(key);
    await read.pass();
    return row;
  });
  await reminders.register(reminder);
  await eventually(async () => expect(await reminders.list()).toEqual([]));

  read.open();
  await reminders.register({ ...reminder, name: 'later' });
  await eventually(async () => expect(await reminders.list()).toEqual([]));
  expect(script.seen.map(({ name }) => name)).toEqual(['once', 'later']);
});

it('logs a failed tick whose failure cannot be recorded, and brings it again', async () => {
  const { reminders, find } = await start();
  script.onTick = () => {
    script.onTick = undefined;
    find.mockRejectedValueOnce(new Error('disk trouble'));
    throw new Error('no ink');
  };
  await reminders.register(reminder);
  await eventually(async () => expect(await reminders.list()).toEqual([]));
  expect(script.seen).toHaveLength(2);
  expect(logged).toContainEqual(expect.stringMatching(/recorder\('alice'\).*no ink.*disk trouble/));
});
