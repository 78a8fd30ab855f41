import { setTimeout as sleep } from 'node:timers/promises';
import { createConnection } from 'mysql2/promise';
import { createDatabase, type MysqlServer, type NatsServer, startMysql, startNats } from '../../tools/servers';
import { balances, KEYS, sharesOf, untilShares } from '../cluster/test-cluster';
import { Purse } from '../fixtures/cluster-grains';
import { Errand, Logbook } from '../fixtures/logbook';
import { put, TestStore } from '../store/test-store';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { runSql } from '../support/sql';
import { TcpProxy } from '../support/tcp-proxy';
import { afterTest, TestHub } from '../support/test-hub';
import { BOOKS, callsRunTwice, MixedLoad, SILO, untilReadiness } from './mixed-load';

const LEASE_MS = 2000;
const OUTAGE_MS = 3 * LEASE_MS;
const options = { lease: LEASE_MS, callTimeout: '5s' };

let servers: { nats: NatsServer; mysql: MysqlServer };
let database: string;

beforeAll(async () => {
  const [nats, mysql] = await Promise.all([startNats(), startMysql({ args: ['--default-time-zone=+09:00'] })]);
  servers = { nats, mysql };
  database = await createDatabase(mysql.adminUrl);
}, 180_000);
afterAll(() => Promise.all([servers.nats.stop(), servers.mysql.stop()]));

async function threeSilos(envs: NodeJS.ProcessEnv[] = []) {
  const hub = await TestHub.create({ nats: servers.nats.url, database });
  const spawned = range(3).map((n) => hub.spawn(SILO, options, envs[n]));
  const [app, ...silos] = await Promise.all([hub.client([], options), ...spawned]);
  await untilShares(hub, [21, 21, 22]);
  return { hub, app, silos };
}

it('all work resumes, with no restart and no takeover, after NATS and then the database have been down', async () => {
  const { hub, app, silos } = await threeSilos();
  const shares = await sharesOf(hub);
  const load = new MixedLoad(app);
  await load.progress();
  for (const server of [servers.nats, servers.mysql]) {
    await server.kill();
    await Promise.all([untilReadiness(silos, false), sleep(OUTAGE_MS)]);
    await server.restart();
    await untilReadiness(silos, true);
    await load.progress();
  }
  await load.expectAllDoneOnce();
  expect(await sharesOf(hub)).toEqual(shares);
  expect(callsRunTwice(silos)).toEqual([]);
}, 180_000);

it('all work ends when the database crashes in the midst of the takeover from a killed silo', async () => {
  const hub = await TestHub.create({ nats: servers.nats.url, database });
  const proxy = await TcpProxy.before(database);
  const spawned = range(3).map(() => hub.spawn(SILO, { ...options, database: proxy.url }));
  const [app, ...silos] = await Promise.all([hub.client([], options), ...spawned]);
  await untilShares(hub, [21, 21, 22]);
  const load = new MixedLoad(app);
  await load.progress();

  // By then the silo has been declared dead, and is not yet fenced.
  const fencing = proxy.intercept('SET closed_at');
  await silos[0]!.kill();
  const { client } = await fencing;
  await servers.mysql.kill();
  client.destroy();
  await servers.mysql.restart();

  await untilShares(hub, [32, 32]);
  await load.progress();
  await load.expectAllDoneOnce();
  expect(callsRunTwice(silos)).toEqual([]);
}, 180_000);

it('leases and due times hold across time zones, and with clocks that are a minute off', async () => {
  const delayMs = 1.5 * LEASE_MS;
  const { hub, app, silos } = await threeSilos([
    { TZ: 'UTC' },
    { TZ: 'America/New_York', SKEW_MS: '60000' },
    { TZ: 'America/New_York', SKEW_MS: '-60000' },
  ]);
  const shares = await sharesOf(hub);
  const books = BOOKS.map((key) => app.grains.get(Logbook, key));
  expect(new Set(await Promise.all(books.map((book) => book.pid()))).size).toBe(silos.length);

  const dueAt = Date.now() + delayMs;
  await Promise.all([
    ...books.map((book) => book.writeLater(delayMs)),
    ...BOOKS.map((key) => app.reminders.register({ type: Logbook, key, name: 'date', dueTime: new Date(dueAt) })),
    ...BOOKS.map((key) => app.client.startNew(Errand, { input: { id: 'timer', key, delayMs } })),
  ]);
  for (const book of books) {
    await eventually(async () => expect(await book.read()).toHaveLength(4));
    // A silo knows the database's time to within the round trip of one query.
    expect((await book.read()).filter(({ at }) => at < dueAt - 500)).toEqual([]);
  }
  expect(await sharesOf(hub)).toEqual(shares);
});

/** Makes the database read-only, and has new connections go to a copy of it on the server of the test run. */
async function failOver(url: string, proxy: TcpProxy): Promise<void> {
  await runSql(servers.mysql.adminUrl, 'SET GLOBAL read_only = 1');
  afterTest(() => runSql(servers.mysql.adminUrl, 'SET GLOBAL read_only = 0'));
  const { username: name, password } = new URL(url);
  const copy = await createConnection(process.env.TEST_MYSQL_ADMIN_URL!);
  afterTest(() => copy.end());
  await copy.query('CREATE DATABASE ??', [name]);
  await copy.query("CREATE USER ?@'%' IDENTIFIED BY ?", [name, password]);
  await copy.query("GRANT ALL ON ??.* TO ?@'%'", [name, name]);
  await copy.query('USE ??', [name]);
  for (const table of (await runSql<object>(url, 'SHOW TABLES')).flatMap<unknown>(Object.values)) {
    const [definition] = await runSql<{ 'Create Table': string }>(url, 'SHOW CREATE TABLE ??', [table]);
    await copy.query(definition!['Create Table']);
    const rows = await runSql<object>(url, 'SELECT * FROM ??', [table]);
    if (rows.length > 0) await copy.query('INSERT INTO ?? VALUES ?', [table, rows.map(Object.values)]);
  }
  proxy.redirect(process.env.TEST_MYSQL_ADMIN_URL!);
}

it('connections to a server that a failover has left read-only are replaced, and none serves stale state', async () => {
  const former = await createDatabase(servers.mysql.adminUrl);
  const proxy = await TcpProxy.before(former);
  const hub = await TestHub.create({ database: proxy.url });
  // Grains leave memory at once, so that their state is read again and again.
  const spawned = range(2).map(() => hub.spawn(SILO, { lease: LEASE_MS, idleTimeout: '100ms' }));
  const [app, ...silos] = await Promise.all([hub.client(), ...spawned]);
  await untilShares(hub, [32, 32]);
  const load = new MixedLoad(app);
  await load.progress();

  await failOver(former, proxy);
  await untilReadiness(silos, true);
  await load.progress();
  for (const round of [1, 2, 3]) {
    await Promise.all(KEYS.map((key) => app.grains.get(Purse, key).deposit(1)));
    await load.progress();
    expect(new Set(await balances(app.grains))).toEqual(new Set([round]));
  }
  await load.expectAllDoneOnce();
  const query = 'SELECT id FROM information_schema.processlist WHERE user = ?';
  await eventually(async () =>
    expect(await runSql(servers.mysql.adminUrl, query, [new URL(former).username])).toEqual([]),
  );
}, 120_000);

it('a connection that was busy throughout a failover never reads from the former primary afterwards', async () => {
  const former = await createDatabase(servers.mysql.adminUrl);
  const proxy = await TcpProxy.before(former);
  const store = await TestStore.open(proxy.url);
  await store.pipeline.commit([put('a', 'old')]);
  const holder = await createConnection(servers.mysql.adminUrl);
  await holder.query("DO GET_LOCK('busy', 0)");
  const busy = store.database.engine.query("DO GET_LOCK('busy', 60)");
  const waiting = "SELECT id FROM information_schema.processlist WHERE state = 'User lock'";
  await eventually(async () => expect(await runSql(servers.mysql.adminUrl, waiting)).toHaveLength(1));

  await failOver(former, proxy);
  await store.pipeline.commit([put('a', 'new')]);
  await holder.end();
  await busy;
  const read = (): Promise<string | undefined> => eventually(() => store.stateOf('a'));
  expect([await read(), await read(), await read()]).toEqual(['new', 'new', 'new']);
});
