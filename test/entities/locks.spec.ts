import { EntityId, Grain, GrainMethod } from 'nestjs-granary';
import { reaches, SET_UPS } from '../client/flows';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { hold, Holder, Notebook, notesOf, orchestrator, order, shows } from './notebook';

@Grain('door')
class Door {
  static knocks: string[] = [];

  @GrainMethod()
  knock(who: string): void {
    Door.knocks.push(who);
  }
}

const Visitor = orchestrator('visitor', function* (ctx) {
  yield ctx.entity(Notebook, 'n').add('visitor');
});

describe.each(SET_UPS)('a lock, %s,', (_, start) => {
  it('holds against calls, signals, timers, ticks and other orchestrations, which all run after it', async () => {
    const { client, grains, reminders } = await start([Notebook, Holder, Visitor]);
    const id = await hold(client, 'n');
    await order(client, id, 'startTimer');
    const calls = [grains.get(Notebook, 'n').add('call'), grains.get(Notebook, 'n').notes()] as const;
    await grains.signal(Notebook, 'n').add('signal');
    await client.startNew(Visitor);
    const rival = await client.startNew(Holder, { input: ['n'] });
    // The twins on another grain tell when these have come due.
    for (const key of ['n', 'twin']) {
      await grains.signal(Notebook, key, { dueTime: 50 }).add('scheduled');
      await reminders.register({ type: 'notebook', key, name: 'r', dueTime: 0 });
    }
    await eventually(async () => expect(await notesOf(client, 'twin')).toHaveLength(2));
    await order(client, id, 'first');
    await order(client, id, 'second');
    expect(await notesOf(client, 'n')).toEqual(['first', 'second']);
    await shows(client, rival, 'acquiring');

    await order(client, id, 'release');
    await order(client, rival, 'release');
    expect((await calls[1]).slice(0, 2)).toEqual(['first', 'second']);
    await calls[0];
    await eventually(async () =>
      expect((await notesOf(client, 'n'))!.slice(2).sort()).toEqual([
        'call',
        'scheduled',
        'signal',
        'tick',
        'timer',
        'visitor',
      ]),
    );
  });

  it('is freed however its instance ends', async () => {
    const { client, grains } = await start([Notebook, Holder]);
    const ends = ['return', 'throw', 'continueAsNew', 'terminate', 'cancel'] as const;
    for (const end of ends) {
      const id = await hold(client, 'a', 'b');
      const calls = Promise.all(['a', 'b'].map((key) => grains.get(Notebook, key).add(end)));
      await (end === 'terminate' || end === 'cancel' ? client[end](id) : client.raiseEvent(id, 'order', end));
      await calls;
    }
    expect([await notesOf(client, 'a'), await notesOf(client, 'b')]).toEqual([ends, ends]);
  });

  it.each(['terminate', 'cancel'] as const)(
    'is given back if %s comes while it is still being acquired',
    async (end) => {
      const { client, grains } = await start([Notebook, Holder]);
      const first = await hold(client, 'b');
      const second = await client.startNew(Holder, { input: ['b', 'a', 'c'] });
      await eventually(async () =>
        expect((await client.getStatus(second, { showHistory: true })).history).toMatchObject([
          {},
          { EventType: 'TaskCompleted' },
          { EventType: 'TaskScheduled' },
        ]),
      );
      await client[end](second);
      await grains.get(Notebook, 'a').add('free');
      await client.purgeInstanceHistory(second);
      await order(client, first, 'still mine');
      await order(client, first, 'release');
      await hold(client, 'a', 'b', 'c');
    },
  );

  it('survives a deactivation, also on a grain without a state, and leaves no state behind', async () => {
    const Porter = orchestrator('porter', function* (ctx) {
      yield ctx.lock(new EntityId(Door, 'd'), new EntityId(Notebook, 'n'));
      yield ctx.entity(Notebook, 'n').leave();
      ctx.setCustomStatus('locked');
      yield ctx.waitForExternalEvent('go');
      yield ctx.entity(Notebook, 'n').notes();
      yield ctx.entity(Door, 'd').knock('holder');
    });
    const { client, grains } = await start([Notebook, Door, Porter]);
    [Door.knocks, Notebook.activations] = [[], 0];
    const id = await client.startNew(Porter);
    await shows(client, id, 'locked');
    const calls = [
      grains.get(Door, 'd').knock('stranger'),
      grains
        .get(Notebook, 'n')
        .notes()
        .then(() => [...Door.knocks]),
    ];
    await eventually(() => expect(Notebook.activations).toBe(2));
    expect((await client.listEntities()).items).toEqual([]);
    await client.raiseEvent(id, 'go');
    expect((await Promise.all(calls))[1]).toContain('holder');
    expect(Door.knocks).toEqual(['holder', 'stranger']);
    expect(await client.readEntityState(new EntityId(Door, 'd'))).toEqual({ entityExists: false });
  });
});

describe('a lock', () => {
  it("lets its holder through a backlog of other senders' signals, which then keep their order", async () => {
    const { client, grains } = await startEmbedded([Notebook, Holder]);
    const id = await hold(client, 'n');
    await Promise.all(range(1100).map((note) => grains.signal(Notebook, 'n').add(note)));
    await order(client, id, 'holder');
    await order(client, id, 'release');
    await eventually(async () => expect(await notesOf(client, 'n')).toEqual(['holder', ...range(1100)]));
  });

  it('does not nest, allows no call to what it does not hold, and frees the rest if one grain cannot be locked', async () => {
    const Rules = orchestrator('rules', function* (ctx) {
      const [a, b] = [ctx.entity(Notebook, 'a'), ctx.entity(Notebook, 'b')];
      const seen: unknown[] = [];
      function* attempt(step: () => ReturnType<typeof ctx.callEntity>) {
        try {
          yield* step();
        } catch (error) {
          seen.push((error as Error).message);
        }
      }
      const lock = yield* ctx.lock(a, a);
      seen.push(ctx.isLocked());
      yield* attempt(() => ctx.lock(b));
      yield* attempt(() => b.add(1));
      lock.release();
      yield* attempt(() => ctx.lock(a, new EntityId('unknown', 'k')));
      return [...seen, ctx.isLocked().isLocked, yield* a.add(1)];
    });
    const { client } = await startEmbedded([Notebook, Rules]);
    expect(await client.run(Rules)).toEqual([
      { isLocked: true, ownedLocks: [{ name: 'notebook', key: 'a' }] },
      ...[/do not nest/, /unless it is held/, /unknown/].map((message) => expect.stringMatching(message) as string),
      false,
      1,
    ]);
  });

  it('moves with its grain to another silo', async () => {
    const hub = await TestHub.create();
    const [first, { client, grains }] = [await hub.silo([Notebook, Holder]), await hub.client()];
    const id = await hold(client, 'n');
    const call = grains.get(Notebook, 'n').add('call');
    await hub.silo([Notebook, Holder]);
    await first.app.close();
    await order(client, id, 'holder');
    await client.terminate(id);
    await call;
    await reaches(client, id, 'Terminated');
    expect(await notesOf(client, 'n')).toEqual(['holder', 'call']);
  });
});
