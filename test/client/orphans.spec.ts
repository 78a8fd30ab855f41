import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hold, Holder, Notebook, orchestrator, order, shows } from '../entities/notebook';
import { eventually } from '../support/eventually';
import { startEmbedded } from '../support/embedded';
import { failureOf } from '../support/script';
import { afterTest, TestHub } from '../support/test-hub';
import { Collect, reaches, tablesInUse } from './flows';

const Parent = orchestrator('parent', function* (ctx, child) {
  ctx.setCustomStatus('waiting');
  return yield* ctx.callSubOrchestrator(String(child), undefined, `${ctx.instanceId}-child`);
});

const Middle = orchestrator('middle', function* (ctx) {
  return yield* ctx.callSubOrchestrator(Collect, 1, 'leaf');
});

describe('an instance whose orchestrator no silo hosts', () => {
  it('can be terminated and purged, which frees the locks that it holds or has asked for', async () => {
    const hub = await TestHub.create();
    const [old, , { client, grains }] = [await hub.silo([Holder]), await hub.silo([Notebook]), await hub.client()];
    const holding = await hold(client, 'n');
    const asking = await client.startNew(Holder, { input: ['n'] });
    await shows(client, asking, 'acquiring');
    await old.app.close();
    const pending = await client.startNew(Holder, { input: ['n'] });
    const waiting = failureOf(client.waitForCompletion(holding));

    for (const id of [asking, pending, holding]) {
      await client.raiseEvent(id, 'order', 'x'.repeat(100_000));
      await client.terminate(id, 'retired');
    }
    expect(await waiting).toMatchObject({ runtimeStatus: 'Terminated', cause: { message: 'retired' } });
    for (const id of [asking, pending]) await reaches(client, id, 'Terminated');
    expect((await client.getStatus(holding, { showHistory: true })).history!.at(-1)).toMatchObject({
      EventType: 'ExecutionTerminated',
    });
    expect(await client.purgeInstanceHistoryBy({ createdTimeFrom: new Date(0) })).toEqual({ instancesDeleted: 3 });
    await eventually(async () => expect(await tablesInUse(hub)).toEqual([]));
    expect(await grains.get(Notebook, 'n').add('free')).toBe(1);

    await hub.silo([Holder]);
    await client.startNew(Holder, { input: ['n'], instanceId: holding });
    await order(client, holding, 'back again');
  });

  it('ends its children and answers its parent, and others keep their messages until the code is back', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'orphans-'));
    afterTest(() => rmSync(folder, { recursive: true }));
    const options = { database: `sqlite:${join(folder, 'hub.db')}` };
    const before = await startEmbedded([Parent, Middle, Collect], options);
    await before.client.startNew(Parent, { instanceId: 'top', input: 'middle' });
    await before.client.startNew(Collect, { instanceId: 'spared' });
    await reaches(before.client, 'leaf', 'Running');
    await before.app.close();

    const { client, app } = await startEmbedded([Parent], options);
    await client.raiseEvent('spared', 'item', 'kept');
    for (const instanceId of ['early', 'patient']) await client.startNew(Parent, { instanceId, input: 'collect' });
    await client.terminate('early');
    await reaches(client, 'early', 'Terminated');
    await client.terminate('top-child', 'retired');
    await expect(client.waitForCompletion('top')).rejects.toThrow(/retired/);
    await reaches(client, 'leaf', 'Terminated');
    await app.close();

    const after = await startEmbedded([Parent, Middle, Collect], options);
    expect(await after.client.waitForCompletion('spared')).toEqual(['kept']);
    await reaches(after.client, 'patient-child', 'Running');
    expect(await after.client.getStatusBy({ instanceIdPrefix: 'early-' })).toEqual([]);
  });
});
