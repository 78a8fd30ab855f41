import { HttpRequest } from '@azure/functions';
import { type DurableClient, EntityId, OrchestrationRuntimeStatus } from 'durable-functions';
import { AppProcess, killApps } from '../apps/app-process';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { broken, PROVIDERS } from './fixtures';
import { BASE, KEY, refusal, send } from './http-app';

// The package exports only the type of its client.
const { DurableClient: AzureClient } = jest.requireActual<{ DurableClient: new (data: object) => DurableClient }>(
  'durable-functions/lib/src/durableClient/DurableClient',
);

afterEach(killApps);

async function startGateway(hub: TestHub) {
  const process = AppProcess.of('gateway', { GRANARY_HUB: hub.name, GRANARY_NATS: hub.natsUrl, GRANARY_KEY: KEY });
  const [, url] = await process.printed(/is ready at (http:\/\/127\.0\.0\.1:\d+)/);
  return { process, url: url! };
}

function azureClient(mode: string, url: string, taskHubName: string): DurableClient {
  const baseUrl = url + BASE;
  const query = `taskHub=${taskHubName}&connection=Storage&code=${KEY}`;
  const link = (path: string, more = '') => `${baseUrl}/instances/INSTANCEID${path}?${query}${more}`;
  const orders = ['terminate', 'rewind', 'suspend', 'resume'].map((name) => [
    `${name}PostUri`,
    link(`/${name}`, '&reason={text}'),
  ]);
  return new AzureClient({
    taskHubName,
    creationUrls: { createNewInstancePostUri: `${baseUrl}/orchestrators/{functionName}[/{instanceId}]?${query}` },
    managementUrls: {
      id: 'INSTANCEID',
      statusQueryGetUri: link(''),
      purgeHistoryDeleteUri: link(''),
      sendEventPostUri: link('/raiseEvent/{eventName}'),
      restartPostUri: link('/restart'),
      ...Object.fromEntries(orders),
    },
    ...(mode === 'RPC'
      ? { rpcBaseUrl: `${baseUrl.replace('//', `//:${KEY}@`)}/` }
      : { baseUrl, requiredQueryStringParameters: `code=${KEY}` }),
  });
}

describe('the gateway', () => {
  it.each(['RPC', 'webhook'])("serves every method of Azure's client in %s mode", async (mode) => {
    const hub = await TestHub.create();
    const [{ client }, { url, process }] = await Promise.all([hub.silo(PROVIDERS), startGateway(hub)]);
    const azure = azureClient(mode, url, hub.name);
    const request = new HttpRequest({ method: 'POST', url: `${url}/orders` });
    const reaches = (id: string, runtimeStatus: string) =>
      eventually(async () => expect(await azure.getStatus(id)).toMatchObject({ runtimeStatus }));

    expect(await azure.startNew('Approval', { instanceId: 'order', input: { sku: 'tea' } })).toBe('order');
    await expect(azure.startNew('approval', { instanceId: 'order' })).rejects.toThrow('409');
    await expect(azure.startNew('approval', { version: '9' })).rejects.toThrow('version 9');
    await expect(azure.getStatus('none')).rejects.toThrow('404');
    await azure.suspend('order', 'a pause');
    await reaches('order', 'Suspended');
    await azure.resume('order', 'go on');
    await reaches('order', 'Running');
    expect((await send('GET', azure.createHttpManagementPayload('order').statusQueryGetUri)).status).toBe(202);
    expect((await send('GET', azure.createCheckStatusResponse(request, 'order').headers.get('location')!)).status).toBe(
      202,
    );
    // At a 412, and at no other status, the client makes the whole body its message.
    await expect(azure.rewind('order', 'too soon')).rejects.toThrow('[object Object]');
    await expect(azure.raiseEvent('order', 'answer', 0, { taskHubName: 'other' })).rejects.toThrow('task hub');
    await azure.raiseEvent('order', 'unheard', undefined);
    await azure.raiseEvent('order', 'answer', 42, { taskHubName: hub.name, connectionName: 'Other' });
    const wait = { timeoutInMilliseconds: 30_000, retryIntervalInMilliseconds: 20 };
    expect(await (await azure.waitForCompletionOrCreateCheckStatusResponse(request, 'order', wait)).json()).toBe(42);
    const status = await azure.getStatus('order', { showHistory: true, showHistoryOutput: true, showInput: true });
    expect(status).toMatchObject({ name: 'approval', input: { sku: 'tea' }, output: 42, customStatus: 'waiting' });
    expect(status.history!.at(-1)).toMatchObject({ EventType: 'ExecutionCompleted', Result: 42 });

    const again = await azure.restart('order');
    await azure.terminate(again, 'see #5');
    await reaches(again, 'Terminated');
    await azure.terminate(again, 'once more');
    expect(await azure.restart(again, false)).toBe(again);
    expect(await azure.restart('order', { newInstanceId: 'next' })).toBe('next');

    broken.add('step');
    const fragile = await azure.startNew('fragile', { input: 'step' });
    await reaches(fragile, 'Failed');
    broken.clear();
    await azure.rewind(fragile, 'fixed');
    await reaches(fragile, 'Completed');

    const box = new EntityId('Box', 'a');
    expect(await azure.readEntityState(box)).toMatchObject({ entityExists: false });
    await azure.signalEntity(box, 'put', 5);
    await eventually(async () =>
      expect(await azure.readEntityState(box)).toEqual({ entityExists: true, entityState: { content: 5 } }),
    );

    await Promise.all(range(100).map((input) => client.run('echo', { input })));
    const filter = { createdTimeFrom: new Date(0), runtimeStatus: [OrchestrationRuntimeStatus.Completed] };
    expect(await azure.getStatusAll()).toHaveLength(104);
    expect(await azure.getStatusBy(filter)).toHaveLength(102);
    expect(await azure.purgeInstanceHistory('order')).toEqual({ instancesDeleted: 1 });
    expect(await azure.purgeInstanceHistory('order')).toEqual({ instancesDeleted: 0 });
    expect(await azure.purgeInstanceHistoryBy(filter)).toEqual({ instancesDeleted: 101 });
    expect(await azure.purgeInstanceHistoryBy(filter)).toEqual({ instancesDeleted: 0 });

    expect(await send('GET', `${url}${BASE}/instances`)).toEqual(refusal(401, 'GRANARY_UNAUTHORIZED'));
    expect(await process.stop('SIGTERM')).toBe(0);
    expect(process.output).not.toContain(KEY);
  });

  it('does not start without a key', async () => {
    const gateway = AppProcess.of('gateway', { GRANARY_NATS: process.env.TEST_NATS_URL });
    expect(await gateway.exited).toBe(1);
    expect(gateway.output).toContain('GRANARY_KEY: must be set');
  });
});
