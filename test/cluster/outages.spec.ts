import { GranaryHealth } from 'nestjs-granary';
import { GranaryLifecycle } from '../../libs/nest/src/granary.lifecycle';
import { createDatabase, type MysqlServer, type NatsServer, startMysql, startNats } from '../../tools/servers';
import { Purse } from '../fixtures/cluster-grains';
import { eventually } from '../support/eventually';
import type { SiloProcess } from '../support/silo-process';
import { runSql } from '../support/sql';
import { TestHub } from '../support/test-hub';
import { KEYS, sharesOf, SILO, SteadyDeposits, untilShares } from './test-cluster';

const options = { lease: '3s', callTimeout: '5s' };
let servers: { nats: NatsServer; mysql: MysqlServer };
let database: string;

beforeAll(async () => {
  const [nats, mysql] = await Promise.all([startNats(), startMysql()]);
  servers = { nats, mysql };
  database = await createDatabase(mysql.adminUrl);
}, 180_000);
afterAll(() => Promise.all([servers.nats.stop(), servers.mysql.stop()]));

it.each(['mysql', 'nats'] as const)(
  'resumes by itself after %s has been down for longer than the lease',
  async (name) => {
    const hub = await TestHub.create({ nats: servers.nats.url, database });
    const [, silo, { grains }] = await Promise.all([
      hub.spawn(SILO, options),
      hub.silo([Purse], options),
      hub.client([], options),
    ]);
    const health = silo.app.get(GranaryHealth);
    await untilShares(hub, [32, 32]);
    const shares = await sharesOf(hub);
    await grains.get(Purse, 'clock').startTicking();
    const deposits = new SteadyDeposits(grains);
    await deposits.progress();

    await servers[name].kill();
    await eventually(() => expect(health.isReady).toBe(false));
    // Without NATS, readiness goes before the lease does.
    await eventually(() => expect(silo.app.get(GranaryLifecycle).runtime!.hub.silo!.member).toBeUndefined());
    await servers[name].restart();

    await deposits.progress();
    await deposits.stop();
    expect(await deposits.miscounted()).toEqual([]);
    expect(health.isReady).toBe(true);
    expect(await sharesOf(hub)).toEqual(shares);
    const ticks = await grains.get(Purse, 'clock').ticks();
    await eventually(async () => expect(await grains.get(Purse, 'clock').ticks()).toBeGreaterThan(ticks));
  },
  120_000,
);

it('resumes by itself after the database has been read-only, as in a failover', async () => {
  const hub = await TestHub.create({ nats: servers.nats.url, database });
  const { app, grains } = await hub.silo([Purse], { lease: '1s' });
  await grains.get(Purse, 'a').deposit(1);

  await runSql(servers.mysql.adminUrl, 'SET GLOBAL read_only = 1');
  const waiting = grains.get(Purse, 'a').deposit(1);
  await eventually(() => expect(app.get(GranaryHealth).isReady).toBe(false));
  await runSql(servers.mysql.adminUrl, 'SET GLOBAL read_only = 0');
  expect(await waiting).toBe(2);
});

it('keeps every acknowledged change, and ticks again, after everything has been killed', async () => {
  const hub = await TestHub.create({ nats: servers.nats.url, database });
  const { lease } = options;
  const startSilos = (): Promise<SiloProcess[]> =>
    Promise.all([
      hub.spawn(SILO, { lease, reminderService: false }),
      hub.spawn(SILO, { lease, reminderService: false }),
      hub.spawn(SILO, { lease }, { HOSTS: '' }),
    ]);
  const silos = await startSilos();
  let plain = await hub.connect();
  const request = async (subject: string, body = ''): Promise<number> => {
    const reply = await plain.request(`${hub.name}.${subject}`, body, { timeout: 30_000 });
    if (reply.headers?.has('Nats-Service-Error')) throw new Error(reply.string());
    return reply.json();
  };

  for (const key of KEYS) plain.publish(`${hub.name}.grain.purse.${key}.deposit`, '1000');
  const read = (): Promise<number[]> => Promise.all(KEYS.map((key) => request(`grain.purse.${key}.balance`)));
  await eventually(async () => expect(await read()).toEqual(KEYS.map(() => 1000)));
  await request(
    'reminder.register',
    JSON.stringify({ type: 'purse', key: 'clock', name: 'tick', dueTime: 0, period: '1s' }),
  );
  await eventually(async () => expect(await request('grain.purse.clock.ticks')).toBeGreaterThan(0));
  await request('signal.purse.later.deposit', '42');

  // Each purse has one request on its way when the end comes.
  const acknowledged = KEYS.map(() => 1000);
  const traffic = Promise.allSettled(
    KEYS.map(async (key, index) => {
      for (;;) acknowledged[index] = await request(`grain.purse.${key}.deposit`, '1');
    }),
  );
  await eventually(() => expect(Math.min(...acknowledged)).toBeGreaterThan(1002));
  await Promise.all([servers.mysql, servers.nats, ...silos].map((victim) => victim.kill()));
  await plain.close();
  await traffic;

  await Promise.all([servers.mysql.restart(), servers.nats.restart()]);
  await startSilos();
  plain = await hub.connect();
  const surplus = (await read()).map((balance, index) => balance - acknowledged[index]!);
  expect(surplus.filter((amount) => amount !== 0 && amount !== 1)).toEqual([]);
  await eventually(async () => expect(await request('grain.purse.later.balance')).toBe(42));
  const ticks = await request('grain.purse.clock.ticks');
  await eventually(async () => expect(await request('grain.purse.clock.ticks')).toBeGreaterThan(ticks + 1));
}, 180_000);
