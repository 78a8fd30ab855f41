import { ReminderStore } from '@granary/store';
import { Grain, type GrainContext } from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { eventually, Gate } from '../support/eventually';
import { afterTest } from '../support/test-hub';
import { firstTicks, inTurn, Recorder, script, ticksOf } from './recorder';

let onActivate: () => unknown;

@Grain('hooked')
class Hooked extends Recorder {
  async onActivate(): Promise<void> {
    await onActivate();
  }
}

/** Starts with Alice's partition in use, and Alice herself out of memory. */
async function start(type: typeof Recorder = Recorder) {
  onActivate = () => {};
  const { grains, reminders } = await startEmbedded([type]);
  const alice = grains.get(type, 'alice');
  await inTurn(alice, (ctx) => ctx.deactivateOnIdle());
  const address = (name: string) => ({ type, key: 'alice', name });
  return {
    alice,
    register: (name: string, payload?: string) => reminders.register({ ...address(name), dueTime: 20, payload }),
    unregister: (name: string) => reminders.unregister(address(name)),
  };
}

/** Keeps the service's first read that finds something from it, until the gate opens. */
function holdRead() {
  const { stamps } = ReminderStore.prototype;
  const read = { gate: new Gate(), hasFound: false };
  const spy = jest.spyOn(ReminderStore.prototype, 'stamps').mockImplementation(async function (
    this: ReminderStore,
    ids,
  ) {
    const found = await stamps.call(this, ids);
    read.hasFound ||= found.length > 0;
    await read.gate.pass();
    return found;
  });
  afterTest(() => spy.mockRestore());
  return { open: () => read.gate.open(), found: () => eventually(() => expect(read.hasFound).toBe(true)) };
}

describe('a reminder that the service has read as due', () => {
  it.each<[string, (ctx: GrainContext) => void]>([
    ['stays in memory', () => {}],
    ['then leaves memory', (ctx) => ctx.deactivateOnIdle()],
  ])('does not tick if its grain removes it, and %s', async (_case, afterwards) => {
    const { alice, register } = await start();
    const read = holdRead();
    await register('removed');
    await read.found();
    await inTurn(alice, (ctx) => ctx.unregisterReminder('removed').then(() => afterwards(ctx)));
    read.open();

    await register('later');
    await firstTicks('later');
    expect(ticksOf('removed')).toEqual([]);
  });

  it('does not tick if it is removed from outside while the tick waits for a turn', async () => {
    const { alice, register, unregister } = await start();
    const read = holdRead();
    await inTurn(alice, async () => {
      await register('removed');
      await read.found();
      read.open();
      await unregister('removed');
    });

    await register('later');
    await firstTicks('later');
    expect(ticksOf('removed')).toEqual([]);
  });

  it('does not tick if it is removed from outside while its grain activates', async () => {
    const { register, unregister } = await start(Hooked);
    onActivate = () => unregister('removed');
    await register('removed');
    await eventually(() => expect(script.activated).toEqual(['alice', 'alice']));

    await register('later');
    await firstTicks('later');
    expect(ticksOf('removed')).toEqual([]);
  });

  it('brings its payload, short or long', async () => {
    const { register } = await start();
    for (const payload of ['é', 'é'.repeat(2000)]) {
      await register(`${payload.length}`, payload);
      expect(await firstTicks(`${payload.length}`)).toMatchObject([{ payload }]);
    }
  });
});
