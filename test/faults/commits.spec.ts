import { once } from 'node:events';
import { keysOn, SILO as PURSE_SILO, untilShares } from '../cluster/test-cluster';
import { createDatabase } from '../../tools/servers';
import { Purse, Teller } from '../fixtures/cluster-grains';
import { Errand, Logbook } from '../fixtures/logbook';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { runSql } from '../support/sql';
import { TcpProxy } from '../support/tcp-proxy';
import { TestHub } from '../support/test-hub';
import { ranTwice, SILO } from './mixed-load';

const options = { lease: '2s' };

const codeOf = (call: Promise<unknown>): Promise<unknown> => call.catch((error: { code: string }) => error.code);

async function ownerBehindProxy() {
  const hub = await TestHub.create();
  const proxy = await TcpProxy.before(hub.databaseUrl);
  const [owner, , { grains }] = await Promise.all([
    hub.spawn(PURSE_SILO, { ...options, database: proxy.url }, { HOSTS: 'Purse Teller' }),
    hub.spawn(PURSE_SILO, options),
    hub.client(),
  ]);
  await untilShares(hub, [32, 32]);
  const key = (await keysOn(owner, grains)).at(-1)!;
  await grains.get(Purse, key).deposit(1);
  return { hub, proxy, owner, grains, key, purse: grains.get(Purse, key) };
}

describe('an owner that is paused past its lease in mid-commit', () => {
  it.each([
    ['has its write refused if its transaction was still open', 0],
    ['has its write count once if only the reply was still to come', 100],
  ])('%s, and serves the calls that were queued from fresh state', async (_name, kept) => {
    const { hub, proxy, owner, grains, key, purse } = await ownerBehindProxy();
    const teller = grains.get(Teller);
    const commit = proxy.intercept(key, ';COMMIT');
    const interrupted = codeOf(teller.ask(key, 'deposit', 100));
    const { client, server, data } = await commit;
    owner.signal('SIGSTOP');
    server.write(kept ? data : Buffer.from(data.toString('latin1').replace(';COMMIT', ';DO 0  '), 'latin1'));
    await once(server, 'data');
    // Only the paused silo hosts tellers.
    const queued = Promise.all([teller.ask(key, 'balance'), teller.ask(key, 'deposit', 1000)]);

    await untilShares(hub, [64]);
    await eventually(async () => expect((await purse.where()).pid).not.toBe(owner.pid));
    expect(await purse.deposit(10)).toBe(kept + 11);
    client.destroy();
    owner.signal('SIGCONT');

    const [read, deposited] = await queued;
    expect([kept + 11, kept + 1011]).toContain(read);
    expect(deposited).toBe(kept + 1011);
    expect(await interrupted).toBe(kept ? 101 : 'GRANARY_COMMIT_FAILED');
    await untilShares(hub, [32, 32]);
    expect(await purse.balance()).toBe(kept + 1011);
  });
});

describe('a commit whose reply is lost', () => {
  it('is acknowledged, and counts once, for a call, a signal, a reminder and a start', async () => {
    const hub = await TestHub.create();
    const proxy = await TcpProxy.before(hub.databaseUrl);
    const [silo, { grains, reminders, client }] = await Promise.all([
      hub.spawn(SILO, { database: proxy.url }),
      hub.client(),
    ]);
    const book = grains.get(Logbook, 'book');
    const operations: Record<string, (id: string) => Promise<unknown>> = {
      byCall: (id) => book.write(id),
      bySignal: (id) => grains.signal(Logbook, 'book').write(id),
      byReminder: (name) => reminders.register({ type: Logbook, key: 'book', name, dueTime: 0 }),
      byStart: (id) => client.run(Errand, { instanceId: id, input: { id, key: 'book', delayMs: 0 } }),
    };
    const ids = Object.keys(operations);
    for (const [index, id] of ids.entries()) {
      const commit = proxy.intercept(id, ';COMMIT');
      const done = operations[id]!(id);
      const link = await commit;
      link.server.write(link.data);
      await once(link.server, 'data');
      link.client.destroy();
      await done;
      await eventually(async () => expect((await book.read()).map((line) => line.id)).toEqual(ids.slice(0, index + 1)));
    }
    expect(ranTwice([silo])).toEqual([]);
  });

  it('is called unknown while the database stays out of reach, and the next call sees what was stored', async () => {
    const { hub, proxy, key, purse } = await ownerBehindProxy();
    const commit = proxy.intercept(key, ';COMMIT');
    const outcome = codeOf(purse.deposit(100));
    const { server, data } = await commit;
    server.write(data);
    await once(server, 'data');
    proxy.cut();
    expect(await outcome).toBe('GRANARY_OUTCOME_UNKNOWN');
    expect(await purse.deposit(10)).toBe(111);
    proxy.mend();
    await untilShares(hub, [32, 32]);
    expect(await purse.balance()).toBe(111);
  });
});

it('a thousand new grains that save at once into empty tables, from three silos, all succeed', async () => {
  const hub = await TestHub.create({ database: await createDatabase(process.env.TEST_MYSQL_ADMIN_URL!) });
  const [{ grains }] = await Promise.all([hub.client(), ...range(3).map(() => hub.spawn(PURSE_SILO))]);
  await untilShares(hub, [21, 21, 22]);
  const purses = range(1000).map((n) => grains.get(Purse, `new${n}`));
  expect(await Promise.all(purses.map((purse) => purse.deposit(1)))).toEqual(purses.map(() => 1));
  expect(await runSql(hub.databaseUrl, 'SELECT COUNT(*) AS saved FROM granary_states')).toEqual([{ saved: 1000 }]);
});
