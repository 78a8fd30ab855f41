import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { NatsBroker, type NatsOptions } from '@granary/transport';
import { LOOPBACK, startNats } from '../../tools/servers';
import { Purse } from '../fixtures/cluster-grains';
import { eventually } from '../support/eventually';
import { TcpProxy } from '../support/tcp-proxy';
import { afterTest, logged, startApp, TestHub } from '../support/test-hub';

async function openBroker(options: NatsOptions): Promise<NatsBroker> {
  // An app gives the log its place.
  await startApp({ database: 'sqlite::memory:' });
  const broker = await NatsBroker.connect(options, 'test');
  afterTest(() => broker.close());
  return broker;
}

describe('the link to NATS', () => {
  it('comes back after its login has been refused several times', async () => {
    const server = await startNats({ config: 'authorization { user: me, password: right, timeout: 20 }' });
    afterTest(() => server.stop());
    const proxy = await TcpProxy.before(server.url);
    const hub = await TestHub.create({ nats: server.url.replace('//', '//me:right@') });
    await hub.silo([Purse]);
    const passwords = ['right', 'hunter2', 'hunter2', 'hunter2'];
    const authenticator = () => ({ user: 'me', pass: passwords.shift() ?? 'right' });
    const { grains } = await hub.client([], { nats: { servers: proxy.url, authenticator } });

    proxy.cut();
    proxy.mend();
    await eventually(() => expect(logged).toContain('Reconnected to NATS.'));
    expect(await grains.get(Purse, 'a').deposit(1)).toBe(1);
    expect(passwords).toEqual([]);
    expect(logged.join()).toContain('AUTHORIZATION_VIOLATION');
    expect(logged.join()).not.toContain('hunter2');
  });

  it('is closed when the server accepts it and never greets', async () => {
    const server = createServer();
    afterTest(() => server.close());
    const closed = once(server, 'connection').then(([socket]) => once((socket as Socket).resume(), 'close'));
    await once(server.listen(0, LOOPBACK), 'listening');
    const servers = `${LOOPBACK}:${(server.address() as AddressInfo).port}`;

    await expect(NatsBroker.connect({ servers, timeout: 300 }, 'test')).rejects.toThrow('TIMEOUT');
    await closed;
  });

  it('is given up when it goes dead with writes waiting', async () => {
    const proxy = await TcpProxy.before(process.env.TEST_NATS_URL!);
    const broker = await openBroker({ servers: proxy.url, pingInterval: 300 });
    proxy.stall('client');
    proxy.stall('server');
    for (let count = 0; count < 24; count++) broker.publish('nobody', Buffer.alloc(1_000_000));

    await eventually(() => expect(broker.isConnected).toBe(false), 5000);
    proxy.mend();
    await eventually(() => expect(broker.isConnected).toBe(true));
  });

  it('outlives messages to subjects that the server would hang up on', async () => {
    const broker = await openBroker(process.env.TEST_NATS_URL!);
    const subjects = ['', 'a b c d', 'a\r\nb', 'a..b', 'a'.repeat(5000), '\uFFFD'.repeat(2000)];
    for (const subject of subjects) broker.publish(subject, Buffer.from('x'));
    await broker.flush();

    expect(logged.filter((line) => line.endsWith('which is not a subject.'))).toHaveLength(subjects.length);
    expect(broker.isConnected).toBe(true);
  });
});
