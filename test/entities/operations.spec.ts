import {
  EntityId,
  FailedSignals,
  Grain,
  GrainMethod,
  type GrainState,
  InjectState,
  StatelessWorker,
  type TaskFailedError,
} from 'nestjs-granary';
import { refusal, SET_UPS } from '../client/flows';
import { eventually, Gate } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { Notebook, notesOf, orchestrator } from './notebook';

@Grain('shelf')
class Shelf {
  constructor(@InjectState(() => ({ text: '' })) private readonly state: GrainState<{ text: string }>) {}

  @GrainMethod()
  delete(text: string): void {
    this.state.set({ text });
  }
}

@StatelessWorker('helper')
class Helper {
  @GrainMethod()
  help(): void {}
}

const book = (key: string) => new EntityId(Notebook, key);

describe.each(SET_UPS)('entities, %s,', (_, start) => {
  it("take each orchestration's calls and signals once and in order", async () => {
    const Writer = orchestrator('writer', function* (ctx) {
      const calls = [];
      for (const index of range(60)) {
        if (index % 3 === 2) calls.push(ctx.entity(Notebook, 'n').add([ctx.instanceId, index]));
        else ctx.signalEntity(book('n'), 'add', [ctx.instanceId, index]);
        if (index % 20 === 0) yield ctx.createTimer(1);
      }
      return yield* ctx.Task.all(calls);
    });
    const { client } = await start([Notebook, Writer]);
    const ids = ['a', 'b', 'c'];
    const lengths = (await Promise.all(ids.map((instanceId) => client.run(Writer, { instanceId })))) as number[][];
    const notes = (await notesOf(client, 'n')) as [string, number][];
    for (const [position, id] of ids.entries()) {
      expect(notes.filter(([sender]) => sender === id).map(([, index]) => index)).toEqual(range(60));
      expect(lengths[position]!.map((length) => notes[length - 1])).toEqual(
        range(20).map((call) => [id, 3 * call + 2]),
      );
    }
  });

  it('undo a call that throws, even after state.write(), and throw in the caller', async () => {
    const Caller = orchestrator('caller', function* (ctx) {
      try {
        return yield* ctx.entity(Notebook, 'n').spoil();
      } catch (error) {
        yield* ctx.callEntity(book('n'), 'add', 'next');
        return [
          (error as Error).name,
          (error as TaskFailedError).cause.name,
          (error as { cause: { code: string } }).cause.code,
        ];
      }
    });
    const { client, app } = await start([Notebook, Caller]);
    const gate = (Notebook.gate = new Gate());
    const result = client.run(Caller);
    await gate.reached;
    expect(await notesOf(client, 'n')).toBeUndefined();
    gate.open();
    expect(await result).toEqual(['TaskFailedError', 'RangeError', 'BLOT']);
    expect(await notesOf(client, 'n')).toEqual(['next']);
    expect(await app.get(FailedSignals).list()).toEqual([]);
  });

  it('fail a call to what does not exist, and keep such a signal for an operator', async () => {
    const Caller = orchestrator('caller', function* (ctx) {
      const codes = [];
      for (const [name, method] of [
        ['nothing', 'add'],
        ['notebook', 'burn'],
        ['notebook', 'receiveReminder'],
        ['helper', 'help'],
      ] as const) {
        const call = ctx.callEntity(new EntityId(name, 'k'), method);
        yield ctx.Task.any([call]);
        codes.push((call.result as { cause: { code: string } }).cause.code);
      }
      ctx.signalEntity(book('k'), 'burn');
      return codes;
    });
    const { client, app } = await start([Notebook, Helper, Caller]);
    expect(await client.run(Caller)).toEqual(
      ['UNKNOWN_TYPE', 'UNKNOWN_METHOD', 'UNKNOWN_METHOD', 'NOT_ALLOWED'].map((code) => `GRANARY_${code}`),
    );
    expect(await app.get(FailedSignals).list()).toMatchObject([{ key: 'k', method: 'burn' }]);

    for (const method of ['burn', '(lock)', '(delete)'])
      await expect(client.signalEntity(book('k'), method)).rejects.toMatchObject(refusal('UNKNOWN_METHOD'));
    const nothing = new EntityId('nothing', 'k');
    await expect(client.signalEntity(nothing, 'delete')).rejects.toMatchObject(refusal('UNKNOWN_TYPE'));
    await expect(client.readEntityState(nothing)).rejects.toMatchObject(refusal('UNKNOWN_TYPE'));
    await expect(client.listEntities({ name: 'nothing' })).rejects.toMatchObject(refusal('UNKNOWN_TYPE'));
    await expect(client.readEntityState({ name: 'notebook', key: '' })).rejects.toMatchObject(
      refusal('INVALID_ARGUMENT'),
    );
  });

  it('get a scheduled signal when it is due, after its sender has ended', async () => {
    const Planner = orchestrator('planner', function* (ctx) {
      ctx.signal(Notebook, 'n', { dueTime: '1h' }).add('much later');
      ctx.signal(Notebook, 'n', { dueTime: '1s' }).add('later');
      ctx.signal(Notebook, 'n').add('now');
      return yield* ctx.Task.all([]);
    });
    const { client } = await start([Notebook, Planner]);
    const { createdTime } = await client.getStatus(await client.startNew(Planner));
    await eventually(async () => expect(await notesOf(client, 'n')).toEqual(['now', 'later']));
    const { items } = await client.listEntities();
    expect(+items[0]!.lastOperationTime - +createdTime).toBeGreaterThanOrEqual(999);
  });

  it('are signalled, deleted, read and listed by a client', async () => {
    const { client } = await start([Notebook, Shelf]);
    await Promise.all([
      ...['a', 'b', 'c'].map((key) => client.signalEntity(book(key), 'add', key)),
      client.signalEntity(book('b'), 'delete'),
      client.signalEntity(book('c'), 'delete'),
      client.signalEntity(book('c'), 'add', 'again'),
      client.signalEntity(new EntityId(Shelf, 'a'), 'delete', 'its own method'),
    ]);
    const expected = [
      { entityId: book('a'), state: { notes: ['a'] } },
      { entityId: book('c'), state: { notes: ['again'] } },
      { entityId: { name: 'shelf', key: 'a' }, state: { text: 'its own method' } },
    ];
    await eventually(async () =>
      expect((await client.listEntities({ fetchState: true })).items).toMatchObject(expected),
    );
    expect(await client.readEntityState(book('b'))).toEqual({ entityExists: false });

    const { items, continuationToken } = await client.listEntities({ top: 2 });
    expect(items.map(({ state }) => state)).toEqual([undefined, undefined]);
    expect(await client.listEntities({ top: 2, continuationToken, fetchState: true })).toMatchObject({
      items: [expected[2]],
      continuationToken: undefined,
    });
    expect((await client.listEntities({ name: 'Notebook' })).items).toHaveLength(2);
    expect((await client.listEntities({ lastOperationTimeTo: new Date(1) })).items).toEqual([]);
    expect((await client.listEntities({ lastOperationTimeFrom: new Date('2999-01-01') })).items).toEqual([]);
  });
});

it('a large state can be read while it keeps changing', async () => {
  const { client, grains } = await (await TestHub.create()).silo([Shelf]);
  const write = () => grains.get(Shelf, 'hot').delete(String(Math.random()).padEnd(40_000));
  await write();
  let isReading = true;
  const writing = (async () => {
    while (isReading) await write();
  })();
  try {
    for (let read = 0; read < 15; read++)
      expect(
        (await client.readEntityState<{ text: string }>({ name: 'shelf', key: 'hot' })).entityState!.text,
      ).toHaveLength(40_000);
  } finally {
    isReading = false;
    await writing;
  }
});
