import { Grain, GrainMethod, StatelessWorker } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { logged, TestHub } from '../support/test-hub';
import { firstTicks, inTurn, Recorder, script } from './recorder';

@Grain('deaf')
class Deaf {
  @GrainMethod() ping(): void {}
}

@StatelessWorker('helper')
class Helper {
  @GrainMethod() ping(): void {}
}

const alice = { type: Recorder, key: 'alice' };
let hub: TestHub;
beforeEach(async () => void (hub = await TestHub.create()));

describe("a grain's own reminders", () => {
  it('are seen by their turn at once, and by others when it commits', async () => {
    const { grains, reminders } = await hub.silo([Recorder]);
    await reminders.register({ ...alice, name: 'old', period: '1h' });
    await reminders.register({ type: Recorder, key: 'bob', name: 'other', period: '1h' });

    await inTurn(grains.get(Recorder, 'alice'), async (ctx) => {
      await ctx.registerOrUpdateReminder('new', { period: '2h', payload: 7 });
      await ctx.unregisterReminder((await ctx.getReminder('old'))!);
      expect(await ctx.getReminder('old')).toBeUndefined();
      expect(await ctx.getReminder('new')).toMatchObject({ period: 7_200_000, payload: 7, missed: 'once' });
      expect(await ctx.getReminders()).toMatchObject([{ name: 'new' }]);
      expect(await reminders.list(alice)).toMatchObject([{ name: 'old' }]);
    });
    expect(await reminders.list(alice)).toMatchObject([{ name: 'new' }]);
  });

  it('stay as they were when the turn throws', async () => {
    const { grains, reminders } = await hub.silo([Recorder]);
    const kept = await reminders.register({ ...alice, name: 'kept', period: '1h' });

    const turn = inTurn(grains.get(Recorder, 'alice'), async (ctx) => {
      await ctx.unregisterReminder('kept');
      await ctx.registerOrUpdateReminder('undone', { period: '1h' });
      throw new Error('changed my mind');
    });
    await expect(turn).rejects.toThrow('changed my mind');
    expect(await inTurn(grains.get(Recorder, 'alice'), (ctx) => ctx.getReminders())).toEqual([kept]);
  });
});

describe('registering again', () => {
  it('changes nothing for the same cron definition, and replaces any other', async () => {
    const { grains, reminders } = await hub.silo([Recorder]);
    const schedule = { cron: '* * * * * *', payload: 'same' };
    const { firstTickTime } = await reminders.register({ ...alice, name: 'job', ...schedule });
    await firstTicks('job');

    expect(await reminders.register({ ...alice, name: 'job', ...schedule })).toMatchObject({ firstTickTime });
    await inTurn(grains.get(Recorder, 'alice'), async (ctx) => {
      await ctx.registerOrUpdateReminder('job', schedule);
      expect(await ctx.getReminder('job')).toMatchObject({ firstTickTime });
    });
    expect(await reminders.list()).toMatchObject([{ firstTickTime }]);

    await reminders.register({ ...alice, name: 'job', ...schedule, payload: 'other' });
    expect(+(await reminders.list())[0]!.firstTickTime).toBeGreaterThan(+firstTickTime);
  });

  it('from five replicas gives one tick for each occurrence, and a new expression stops the old', async () => {
    const replicas = [];
    for (let count = 0; count < 5; count++) replicas.push(await hub.silo([Recorder]));
    const job = { ...alice, name: 'job' };
    await Promise.all(replicas.map(({ reminders }) => reminders.register({ ...job, cron: '* * * * * *' })));
    await firstTicks('job', 2);
    await Promise.all(replicas.map(({ reminders }) => reminders.register({ ...job, cron: '0 0 29 2 *' })));

    const { grains, reminders } = replicas[0]!;
    const committed = await grains.get(Recorder, 'alice').committedTicks();
    await reminders.register({ ...alice, name: 'later', dueTime: 1500 });
    await firstTicks('later');
    const times = script.seen.filter(({ name }) => name === 'job').map(({ scheduledTime }) => +scheduledTime);
    expect(times).toHaveLength(committed);
    expect(new Set(times).size).toBe(committed);
  });
});

describe.each(['a silo', 'a client on NATS alone'])('Reminders on %s', (where) => {
  const start = async () => {
    const silo = await hub.silo([Recorder, Deaf, Helper]);
    return (where === 'a silo' ? silo : await hub.client()).reminders;
  };

  it('registers, reads and removes', async () => {
    const reminders = await start();
    const address = { type: 'RECORDER', key: 'a.b 한', name: 'month end' };
    const payload = new Map([[1n, new Date(0)]]);
    const made = await reminders.register({ ...address, cron: '0 9 1 * *', timeZone: 'Asia/Seoul', payload });

    expect(made).toMatchObject({ type: 'recorder', timeZone: 'Asia/Seoul', payload });
    expect(made.nextTickTime.toISOString()).toMatch(/-01T00:00:00.000Z$/);
    expect(await reminders.get(address)).toEqual(made);
    expect(await reminders.get({ ...address, name: 'Month end' })).toBeUndefined();
    await reminders.unregister(address);
    await reminders.unregister(address);
    expect(await reminders.get(address)).toBeUndefined();
  });

  it('lists in order, by filter and by page', async () => {
    const reminders = await start();
    const all = Array.from({ length: 520 }, (_, index) => ({
      type: index < 500 ? 'recorder' : 'report',
      key: `k${100 + Math.floor(index / 4)}`,
      name: `n${index % 4}`,
    }));
    await Promise.all(all.toReversed().map((address) => reminders.register({ ...address, period: '1h' })));

    expect(await reminders.list()).toMatchObject(all);
    expect(await reminders.list({ type: Recorder })).toHaveLength(500);
    expect(await reminders.list({ type: Recorder, key: 'k101' })).toMatchObject(all.slice(4, 8));
    const page = await reminders.list({ limit: 498 });
    expect(await reminders.list({ limit: 5, after: page.at(-1) })).toMatchObject(all.slice(498, 503));
  });

  it('refuses what could never tick, and keeps what was there', async () => {
    const reminders = await start();
    const sound = { ...alice, name: 'job', period: '1h' };
    const kept = await reminders.register(sound);
    const refusals: [object, string, RegExp][] = [
      [{ period: 10 }, 'GRANARY_INVALID_SCHEDULE', /at least 1s/],
      [{ payload: 'x'.repeat(70_000) }, 'GRANARY_VALUE_TOO_LARGE', /65536/],
      [{ name: '' }, 'GRANARY_INVALID_ARGUMENT', /name of a reminder/],
      [{ key: 5 }, 'GRANARY_INVALID_ARGUMENT', /key/],
      [{ key: '한'.repeat(256), name: '한'.repeat(256) }, 'GRANARY_INVALID_ARGUMENT', /fit into a subject/],
      [{ type: Deaf }, 'GRANARY_NOT_ALLOWED', /no receiveReminder/],
      [{ type: Helper }, 'GRANARY_NOT_ALLOWED', /stateless worker/],
    ];
    for (const [change, code, message] of refusals) {
      const attempt = reminders.register({ ...sound, ...change });
      await expect(attempt).rejects.toMatchObject({ code });
      await expect(attempt).rejects.toThrow(message);
    }
    await expect(reminders.list({ limit: 0 })).rejects.toMatchObject({ code: 'GRANARY_INVALID_ARGUMENT' });
    expect(await reminders.list()).toEqual([kept]);
  });
});

describe('the reminder service', () => {
  it('can be left to a silo that hosts nothing else', async () => {
    const { grains, reminders } = await hub.silo([Recorder], { reminderService: false });
    const dueTime = new Date();
    await reminders.register({ ...alice, name: 'waits', dueTime });
    expect(logged).toContainEqual(expect.stringContaining('will not tick until'));
    expect(await grains.get(Recorder, 'alice').committedTicks()).toBe(0);

    await hub.silo([]);
    expect(await firstTicks('waits')).toMatchObject([{ scheduledTime: dueTime }]);
  });

  it('keeps a tick for a grain whose silos are away', async () => {
    const { reminders } = await hub.silo([], { callTimeout: '2s' });
    await (await hub.silo([Recorder])).app.close();
    await reminders.register({ ...alice, name: 'waits', dueTime: 0 });
    await eventually(async () => expect((await reminders.list())[0]!.lastError).toMatch(/no silo that hosts/));

    await hub.silo([Recorder]);
    expect(await firstTicks('waits')).toHaveLength(1);
  });
});
