import { ClientProxyFactory, Transport } from '@nestjs/microservices';
import { firstValueFrom } from 'rxjs';
import { failure, PlainClient } from '../subjects/plain-client';
import { afterTest, TestHub } from '../support/test-hub';
import { FLOWS } from './flows';

async function start() {
  const hub = await TestHub.create();
  return { hub, ...(await hub.silo(FLOWS)), plain: await PlainClient.connect(hub) };
}

describe('the subjects of orchestrations', () => {
  it('let a plain NATS client start, raise events and query', async () => {
    const { client, plain } = await start();
    expect((await plain.ask('orchestration.start.Collect', { input: 3, instanceId: 'a.b' })).body).toBe('a.b');
    for (const body of [{ $bigint: '5' }, '', [1]])
      expect((await plain.ask('orchestration.event.a%2Eb.item', body)).body).toBeNull();
    expect(await client.waitForCompletion('a.b')).toEqual([5n, undefined, [1]]);
    const { createdTime } = await client.getStatus('a.b');
    expect((await plain.ask('orchestration.status.a%2Eb')).body).toMatchObject({
      instanceId: 'a.b',
      runtimeStatus: 'Completed',
      input: 3,
      createdTime: createdTime.toISOString(),
    });
    expect((await plain.ask('orchestration.status.a%2Eb', { showHistory: true })).body).toHaveProperty(
      'history.0.EventType',
      'ExecutionStarted',
    );
    expect(
      await client.waitForCompletion((await plain.ask('orchestration.start.echo')).body as string),
    ).toBeUndefined();
  });

  it('serve a stock ClientProxy', async () => {
    const { hub, client } = await start();
    const proxy = ClientProxyFactory.create({ transport: Transport.NATS, options: { servers: [hub.natsUrl] } });
    afterTest(() => proxy.close());
    const send = (path: string, data: unknown) =>
      firstValueFrom(proxy.send<string>(`${hub.name}.orchestration.${path}`, data));
    const id = await send('start.collect', { input: 1 });
    await send(`event.${id}.item`, 'yes');
    await client.waitForCompletion(id);
    expect(await send(`status.${id}`, {})).toMatchObject({ runtimeStatus: 'Completed', output: ['yes'] });
    await expect(send('status.nobody', {})).rejects.toMatchObject({ code: 'GRANARY_UNKNOWN_INSTANCE' });
  });

  it('answer what is malformed with an error, and change nothing', async () => {
    const { client, plain } = await start();
    await client.run('echo', { instanceId: 'done' });
    const cases: [path: string, body: unknown, status: number, code: string][] = [
      ...[
        '',
        '.start',
        '.start.echo.x',
        '.status',
        '.status.a.b',
        '.event.done',
        '.event.a.b.c',
        '.stop.done',
        '.status.%ZZ',
      ].map((path): (typeof cases)[number] => [path, '', 400, 'INVALID_SUBJECT']),
      ['.start.echo', '{', 400, 'INVALID_VALUE'],
      ['.start.echo', 5, 400, 'INVALID_ARGUMENT'],
      ['.start.echo', { order: 1 }, 400, 'INVALID_ARGUMENT'],
      ['.start.echo', { instanceId: 'a/b' }, 400, 'INVALID_ARGUMENT'],
      ['.start.echo', { transaction: {} }, 400, 'INVALID_ARGUMENT'],
      ['.start.echo', { instanceId: 'done' }, 409, 'INSTANCE_EXISTS'],
      ['.start.other', '', 404, 'UNKNOWN_TYPE'],
      ['.status.nobody', '', 404, 'UNKNOWN_INSTANCE'],
      ['.event.nobody.item', 1, 404, 'UNKNOWN_INSTANCE'],
      ['.event.done.item', { $args: [1, 2] }, 400, 'INVALID_ARGUMENT'],
      ['.event.done.item', 1, 410, 'INSTANCE_FINISHED'],
    ];
    for (const [path, body, status, code] of cases)
      expect([path, await plain.ask(`orchestration${path}`, body)]).toMatchObject([
        path,
        failure(status, `GRANARY_${code}`),
      ]);
    expect(await client.getStatusAll()).toHaveLength(1);
  });
});
