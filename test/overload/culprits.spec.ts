import { call, startCall } from '../activities/call';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { failureOf } from '../support/script';
import { TestHub } from '../support/test-hub';
import { MIB, spawnCapped, watchLeases } from './flood';

const LEASE_MS = 1500;

it('ends an endless loop with large results at the limit of its history, while its neighbours finish', async () => {
  const hub = await TestHub.create();
  const limits = { maxHistoryBytes: 32 * MIB, maxPendingBytes: 16 * MIB };
  const [, { client }] = await Promise.all([spawnCapped(hub, { limits }), hub.client()]);
  const expectLeaseKept = watchLeases(hub);
  const culprit = failureOf(client.run('endless', { instanceId: 'culprit' }));

  expect(await Promise.all(range(100).map((input) => call(client, 'chores.echo', input)))).toEqual(range(100));
  expect((await culprit).cause).toMatchObject({
    code: 'GRANARY_LIMIT_REACHED',
    message: expect.stringContaining('limits.maxHistoryBytes') as string,
  });
  await expect(client.getStatus('culprit', { showHistory: true })).rejects.toThrow('limits.maxPendingBytes');
  await expectLeaseKept();
});

it('records one result of an activity that blocks each silo that it runs on for twice the lease', async () => {
  const hub = await TestHub.create();
  const spawn = () => spawnCapped(hub, { lease: LEASE_MS });
  const [{ client }, ...silos] = await Promise.all([hub.client(), spawn(), spawn()]);
  const id = await startCall(client, 'chores.block', 2 * LEASE_MS);

  expect(silos.map(({ pid }) => pid)).toContain(await client.waitForCompletion(id, { timeout: '45s' }));
  await eventually(() => call(client, 'chores.echo'));
  const { history } = await client.getStatus(id, { showHistory: true });
  expect(history!.filter(({ EventType }) => EventType === 'TaskCompleted')).toHaveLength(1);
});
