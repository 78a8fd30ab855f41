import { OrchestrationFailedError } from 'nestjs-granary';
import { range } from '../support/range';
import { failureOf } from '../support/script';
import { TestHub } from '../support/test-hub';
import { Collect, Echo, Failing, FLOWS, reaches, refusal, SET_UPS } from './flows';

describe.each(SET_UPS)('a client, %s,', (_, start) => {
  it('starts by class or by name, and gives the result with its values intact', async () => {
    const { client } = await start(FLOWS);
    const input = { at: new Date(5), amount: 2n, tags: new Set(['a']) };
    expect(await client.run(Echo, { input })).toEqual(input);
    for (const instanceId of ['a', 'A', 'a ', "o'ne.*>", '😀'.repeat(256)]) {
      expect(await client.startNew('ECHO', { instanceId, input: instanceId })).toBe(instanceId);
      expect(await client.waitForCompletion(instanceId)).toBe(instanceId);
    }
  });

  it('follows ifExists for a live id and for a finished one, across orchestrators', async () => {
    const { client } = await start(FLOWS);
    const again = (ifExists?: 'return' | 'replace') =>
      client.startNew(Echo, { instanceId: 'x', input: 'new', ifExists });
    await client.startNew(Collect, { instanceId: 'x' });
    await expect(again()).rejects.toMatchObject(refusal('INSTANCE_EXISTS'));
    await expect(again('replace')).rejects.toMatchObject(refusal('INSTANCE_EXISTS'));
    expect(await again('return')).toBe('x');

    await client.raiseEvent('x', 'item', 1);
    expect(await client.run(Echo, { instanceId: 'x', ifExists: 'return' })).toEqual([1]);
    await expect(again()).rejects.toMatchObject(refusal('INSTANCE_EXISTS', /Completed/));
    expect(await client.waitForCompletion(await again('replace'))).toBe('new');
  });

  it('throws how an instance has ended, to those who wait before and after', async () => {
    const { client } = await start(FLOWS);
    const failure = await failureOf(client.run(Failing, { instanceId: 'f' }));
    expect(failure).toBeInstanceOf(OrchestrationFailedError);
    const expected = { instanceId: 'f', runtimeStatus: 'Failed', cause: { cause: { name: 'RangeError' } } };
    expect([failure, await failureOf(client.waitForCompletion('f'))]).toMatchObject([expected, expected]);

    const id = await client.startNew(Collect);
    const waiting = failureOf(client.waitForCompletion(id));
    await client.terminate(id, 'enough');
    expect(await waiting).toMatchObject({ runtimeStatus: 'Terminated', cause: { message: 'enough' } });
  });

  it('ends a wait at its timeout or its signal, and leaves the instance running', async () => {
    const { client } = await start(FLOWS);
    await expect(client.run(Collect, { instanceId: 'w', timeout: 50 })).rejects.toMatchObject(refusal('WAIT_TIMEOUT'));
    const controller = new AbortController();
    const waiting = client.waitForCompletion('w', { signal: controller.signal });
    controller.abort(new Error('bored'));
    await expect(waiting).rejects.toThrow('bored');
    await expect(client.run(Echo, { signal: controller.signal })).rejects.toThrow('bored');

    await client.raiseEvent('w', 'item', 1);
    expect(await client.waitForCompletion('w')).toEqual([1]);
    expect(await client.getStatusAll()).toHaveLength(1);
  });

  it('delivers events in the order in which they were raised, and refuses them after the end', async () => {
    const { client } = await start(FLOWS);
    const id = await client.startNew(Collect, { input: 1200 });
    await Promise.all(range(1200).map((item) => client.raiseEvent(id, item % 2 ? 'ITEM' : 'item', item)));
    expect(await client.waitForCompletion(id)).toEqual(range(1200));
    await expect(client.raiseEvent(id, 'item')).rejects.toMatchObject(refusal('INSTANCE_FINISHED'));
  });

  it('restarts with the same input, under a new id or in place of a finished instance', async () => {
    const { client } = await start(FLOWS);
    const inPlace = { restartWithNewInstanceId: false };
    const id = await client.startNew(Collect, { input: 2 });
    await expect(client.restart(id, inPlace)).rejects.toMatchObject(refusal('INSTANCE_EXISTS'));
    const copy = await client.restart(id);
    await client.raiseEvent(id, 'item', 'old');
    await client.terminate(id);
    await reaches(client, id, 'Terminated');
    expect(await client.restart(id, inPlace)).toBe(id);
    for (const each of [id, copy]) {
      await Promise.all([1, 2].map((item) => client.raiseEvent(each, 'item', item)));
      expect(await client.waitForCompletion(each)).toEqual([1, 2]);
    }
  });
});

describe('in a cluster', () => {
  it.each(['fail', 'replace'] as const)('one of many starts of an id wins, with ifExists %s', async (ifExists) => {
    const hub = await TestHub.create();
    const apps = [await hub.silo(FLOWS), await hub.silo(FLOWS), await hub.client()];
    const { client } = apps[0]!;
    for (const instanceId of ['a', 'b', 'c']) {
      if (ifExists === 'replace') await client.run(Echo, { instanceId });
      // A winner that has finished could be replaced in its turn.
      const nameOf = (index: number) => (ifExists === 'fail' && index % 2 ? 'echo' : 'collect');
      const outcomes = await Promise.all(
        range(24).map((index) =>
          apps[index % 3]!.client.startNew(nameOf(index), { instanceId, ifExists, input: index + 1 }).then(
            () => index,
            (error: { code: string }) => error.code,
          ),
        ),
      );
      const [winner, ...others] = outcomes.filter((outcome) => outcome !== 'GRANARY_INSTANCE_EXISTS') as number[];
      expect(others).toEqual([]);
      expect(await client.getStatus(instanceId)).toMatchObject({ name: nameOf(winner!), input: winner! + 1 });
    }
  });

  it("a start and its events are kept while the orchestrator's silos are away, and a wait outlasts that", async () => {
    const hub = await TestHub.create();
    const [host, , { client }] = [await hub.silo(FLOWS), await hub.silo([]), await hub.client()];
    await host.app.close();
    const id = await client.startNew(Collect);
    const result = client.waitForCompletion(id);
    await client.raiseEvent(id, 'item', 1);
    expect(await client.getStatus(id, { showHistory: true })).toMatchObject({ runtimeStatus: 'Pending' });
    await hub.silo(FLOWS);
    expect(await result).toEqual([1]);
  });

  it('a start is stored while the map still names an owner that has been killed', async () => {
    const hub = await TestHub.create();
    const owner = await hub.spawn('bank-silo', { lease: '5m' });
    const apps = [await hub.silo([]), await hub.client()];
    for (const { client } of apps) await client.run('transfer', { input: { from: 'a', to: 'b', amount: 1 } });
    await owner.kill();
    for (const { client } of apps) await reaches(client, await client.startNew('transfer'), 'Pending');
  });

  it('two hubs on one broker and one database see nothing of each other', async () => {
    const [one, other] = [await TestHub.create(), await TestHub.create()];
    const [{ client: a }, { client: b }] = [await one.silo(FLOWS), await other.silo([Collect])];
    await a.run(Echo, { instanceId: 'done' });
    await expect(b.getStatus('done')).rejects.toMatchObject(refusal('UNKNOWN_INSTANCE'));
    await expect(b.startNew(Echo)).rejects.toMatchObject(refusal('UNKNOWN_TYPE'));
    for (const client of [a, b]) await client.startNew(Collect, { instanceId: 'same' });
    await b.raiseEvent('same', 'item', 'b');
    expect(await b.waitForCompletion('same')).toEqual(['b']);
    expect(await b.purgeInstanceHistoryBy({ createdTimeFrom: new Date(0) })).toEqual({ instancesDeleted: 1 });
    await a.raiseEvent('same', 'item', 'a');
    expect(await a.waitForCompletion('same')).toEqual(['a']);
    expect([await a.getStatusAll(), await b.getStatusAll()].map(({ length }) => length)).toEqual([2, 0]);
  });
});
