import type { DurableClient } from 'nestjs-granary';
import { createDatabase, startMysql, startNats } from '../../tools/servers';
import { Approval } from '../fixtures/flow-silo';
import { eventually } from '../support/eventually';
import { afterTest, TestHub } from '../support/test-hub';
import { FlowCluster } from './flow-cluster';

function untilAsking(client: DurableClient, id: string): Promise<void> {
  return eventually(async () => expect((await client.getStatus(id)).customStatus).toBe('waiting'), 30_000);
}

it("run and waitForCompletion outlive the death of the instance's owner", async () => {
  const hub = await TestHub.create();
  const cluster = new FlowCluster(hub);
  const [owner, { client }, bystander] = await Promise.all([
    cluster.spawn(['flows', 'steps']),
    hub.client(),
    hub.silo([], cluster.options),
  ]);
  const ran = client.run(Approval, { input: 0, instanceId: 'order' });
  await untilAsking(client, 'order');
  const waits = [ran, client.waitForCompletion('order'), bystander.client.waitForCompletion('order')];
  await Promise.all([client.getStatus('order'), bystander.client.getStatus('order')]);

  await owner.kill();
  await bystander.client.raiseEvent('order', 'approval', 'ann');
  await cluster.spawn(['flows', 'steps']);
  expect(await Promise.all(waits)).toEqual(waits.map(() => ['ann', 5]));
});

it('an orchestration that waits for approval survives the killing of every process, and repeats nothing', async () => {
  const servers = await Promise.all([startNats(), startMysql()]);
  afterTest(() => Promise.all(servers.map((server) => server.stop())));
  const hub = await TestHub.create({ nats: servers[0].url, database: await createDatabase(servers[1].adminUrl) });
  const cluster = new FlowCluster(hub, { lease: '5s' });
  const spawnAll = () => Promise.all([cluster.spawn(['flows']), cluster.spawn(['flows']), cluster.spawn(['steps'])]);
  const processes = await spawnAll();
  const before = await hub.client();
  const id = await before.client.startNew(Approval, { input: 0 });
  await untilAsking(before.client, id);
  await before.app.close();

  await Promise.all([...processes, ...servers].map((each) => each.kill()));
  await Promise.all(servers.map((server) => server.restart()));
  await spawnAll();

  const { client } = await hub.client();
  expect(await client.getStatus(id)).toMatchObject({ runtimeStatus: 'Running', customStatus: 'waiting' });
  await client.raiseEvent(id, 'approval', 'ann');
  expect(await client.waitForCompletion(id)).toEqual(['ann', 5]);
  await eventually(() => expect(cluster.runs.map(({ input }) => input)).toEqual([0, 1, 2, 3, 4]));
}, 180_000);
