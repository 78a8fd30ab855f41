import type { GranaryOptions } from 'nestjs-granary';
import { eventually, Gate } from '../support/eventually';
import { logged, startApp, type TestApp, TestHub } from '../support/test-hub';
import { firstTicks, inTurn, Recorder, script, ticksOf } from './recorder';

const modes: [string, (options?: GranaryOptions) => Promise<TestApp>][] = [
  ['on a silo', async () => (await TestHub.create()).silo([Recorder])],
  ['embedded', () => startApp({ database: 'sqlite::memory:' }, [Recorder])],
];
const alice = { type: Recorder, key: 'alice' };

describe.each(modes)('reminders %s', (_mode, start) => {
  it('tick on a fixed grid, never early, and account for every place on it', async () => {
    const { grains } = await start();
    const payload = { at: new Date(5), amount: 10n, bytes: Buffer.from('x'), tags: new Set(['a']) };
    const { firstTickTime } = await inTurn(grains.get(Recorder, 'alice'), async (ctx) => {
      await ctx.registerOrUpdateReminder('cron', { cron: '* * * * * *', timeZone: 'Asia/Seoul' });
      return ctx.registerOrUpdateReminder('period', { dueTime: 200, period: '1s', payload });
    });

    let place = -1;
    for (const tick of await firstTicks('period', 3)) {
      place += 1 + tick.missed;
      expect(tick).toMatchObject({ firstTickTime, period: 1000, payload });
      expect(tick.scheduledTime.getTime()).toBe(firstTickTime.getTime() + place * 1000);
    }
    const [first, second] = await firstTicks('cron', 2);
    expect(first!.scheduledTime.getMilliseconds()).toBe(0);
    expect(+second!.scheduledTime - +first!.scheduledTime).toBe(1000 * (1 + second!.missed));
    expect(script.seen.filter((tick) => tick.arrivedAt < tick.scheduledTime.getTime())).toEqual([]);
  });

  it('activate the grain for a one-shot, which is gone once its turn has committed', async () => {
    const { grains, reminders } = await start();
    const dueTime = new Date(Date.now() + 300);
    await reminders.register({ ...alice, name: 'once', dueTime });

    expect(await firstTicks('once')).toMatchObject([{ scheduledTime: dueTime, missed: 0, period: undefined }]);
    expect(await grains.get(Recorder, 'alice').committedTicks()).toBe(1);
    expect(await reminders.list()).toEqual([]);
  });

  it('undo a tick that throws, and bring it again with backoff and the same scheduled time', async () => {
    const { grains, reminders } = await start();
    const third = new Gate();
    script.onTick = () => (script.seen.length < 3 ? Promise.reject(new Error('no ink')) : third.pass());
    await reminders.register({ ...alice, name: 'print', dueTime: 0, period: '1h' });

    await third.reached;
    expect(await reminders.list()).toMatchObject([{ failures: 2, lastError: 'no ink' }]);
    third.open();
    const [a, b, c] = ticksOf('print');
    expect([b!.scheduledTime, c!.scheduledTime]).toEqual([a!.scheduledTime, a!.scheduledTime]);
    expect(b!.arrivedAt - a!.arrivedAt).toBeGreaterThanOrEqual(490);
    expect(c!.arrivedAt - b!.arrivedAt).toBeGreaterThanOrEqual(990);
    expect(await grains.get(Recorder, 'alice').committedTicks()).toBe(1);
    expect(await reminders.list()).toMatchObject([{ failures: 0, lastError: undefined }]);
    expect(logged).toContainEqual(expect.stringMatching(/'print' of recorder\('alice'\) has failed 2 .*no ink/));
  });

  it('let a one-shot register itself again from its tick', async () => {
    const { reminders } = await start();
    script.onTick = (ctx, { payload }) =>
      ctx.registerOrUpdateReminder('chain', { dueTime: payload === 2 ? '1h' : 0, payload: Number(payload) + 1 });
    await reminders.register({ ...alice, name: 'chain', dueTime: 0, payload: 0 });

    await eventually(async () => expect(await reminders.list()).toMatchObject([{ payload: 3 }]));
    expect(script.seen.map(({ payload }) => payload)).toEqual([0, 1, 2]);
  });
});

describe('a tick that is under way', () => {
  it.each(['returns', 'throws'])('leaves a replacement of its reminder alone when it %s', async (ending) => {
    const { reminders } = await (await TestHub.create()).silo([Recorder]);
    const [old, replacement] = [new Gate(), new Gate()];
    script.onTick = async (_ctx, { payload }) => {
      await (payload === 'old' ? old : replacement).pass();
      if (payload === 'old' && ending === 'throws') throw new Error('the old one failed');
    };
    const dueTime = new Date();
    await reminders.register({ ...alice, name: 'job', dueTime, payload: 'old' });
    await old.reached;
    await reminders.register({ ...alice, name: 'job', dueTime, payload: 'new' });
    old.open();

    await replacement.reached;
    const stored = await reminders.list();
    replacement.open();
    expect(stored).toMatchObject([{ payload: 'new', nextTickTime: dueTime, failures: 0 }]);
  });

  it('is not overlapped, even past the call timeout, and the next one counts what it held up', async () => {
    const { reminders } = await (await TestHub.create()).silo([Recorder], { callTimeout: '2s' });
    const slow = new Gate();
    script.onTick = () => slow.pass();
    await reminders.register({ ...alice, name: 'slow', dueTime: 0, period: '1s' });

    await eventually(async () => expect((await reminders.list())[0]!.lastError).toMatch(/still busy/));
    expect(script.seen).toHaveLength(1);
    slow.open();
    const [first, second] = await firstTicks('slow', 2);
    expect(second!.missed).toBeGreaterThanOrEqual(1);
    expect(+second!.scheduledTime - +first!.scheduledTime).toBe(1000 * (1 + second!.missed));
  });

  it('does not hold up a thousand others when it hangs or always throws', async () => {
    const { reminders } = await (await TestHub.create()).silo([Recorder]);
    const hang = new Gate();
    script.onTick = (_ctx, { name }) =>
      name === 'hangs' ? hang.pass() : name === 'throws' && Promise.reject(new Error('always'));
    for (const name of ['hangs', 'throws']) await reminders.register({ type: Recorder, key: name, name, dueTime: 0 });
    await hang.reached;
    const keys = Array.from({ length: 1000 }, (_, index) => `healthy-${index}`);
    await Promise.all(keys.map((key) => reminders.register({ type: Recorder, key, name: 'fine', dueTime: 0 })));

    await firstTicks('fine', keys.length);
    await eventually(async () =>
      expect(await reminders.list({ limit: 3 })).toMatchObject([{ name: 'hangs' }, { lastError: 'always' }]),
    );
    expect(ticksOf('hangs')).toHaveLength(1);
    hang.open();
    expect(
      ticksOf('fine')
        .map(({ key }) => key)
        .sort(),
    ).toEqual(keys.sort());
  });
});

describe('a reminder that is removed', () => {
  it('does not tick, even if its tick is waiting for the turn that removes it', async () => {
    const { grains, reminders } = await (await TestHub.create()).silo([Recorder]);
    await inTurn(grains.get(Recorder, 'alice'), async (ctx) => {
      await reminders.register({ ...alice, name: 'removed', dueTime: 0 });
      await reminders.register({ type: Recorder, key: 'bob', name: 'later', dueTime: 100 });
      await firstTicks('later');
      await ctx.unregisterReminder('removed');
    });

    expect(await grains.get(Recorder, 'alice').committedTicks()).toBe(0);
  });

  it('does not activate its grain', async () => {
    const { reminders } = await (await TestHub.create()).silo([Recorder]);
    await reminders.register({ ...alice, name: 'removed', dueTime: 1900 });
    await reminders.unregister({ ...alice, name: 'removed' });
    await reminders.register({ type: Recorder, key: 'bob', name: 'later', dueTime: 2000 });

    await firstTicks('later');
    expect(script.activated).toEqual(['bob']);
  });
});
