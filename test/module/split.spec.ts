import { createDatabase, type NatsServer, startNats } from '../../tools/servers';
import { Purse } from '../fixtures/cluster-grains';
import { range } from '../support/range';
import { runSql } from '../support/sql';
import { TcpProxy } from '../support/tcp-proxy';
import { TestHub } from '../support/test-hub';

const ANOTHER_BROKER = /is alive on this database and cannot be reached.*the same "nats"/;
const ANOTHER_DATABASE = /uses a different database.*the same "database"/;
const lease = '2s';
let otherNats: NatsServer;
let otherDatabase: string;

beforeAll(async () => {
  [otherNats, otherDatabase] = await Promise.all([startNats(), createDatabase(process.env.TEST_MYSQL_ADMIN_URL!)]);
});
afterAll(() => otherNats.stop());

async function refusals(boots: Promise<unknown>[]): Promise<string[]> {
  return (await Promise.allSettled(boots)).flatMap((boot) => (boot.status === 'rejected' ? [String(boot.reason)] : []));
}

describe.each([
  ['no broker', () => [{ nats: undefined }, { nats: undefined }], ANOTHER_BROKER],
  ['different brokers', () => [{}, { nats: otherNats.url }], ANOTHER_BROKER],
  ['different databases', () => [{}, { database: otherDatabase }], ANOTHER_DATABASE],
])('silos of one hub with %s', (_name, setUps, reason) => {
  it('fail at boot, however many come together, and leave the running one unharmed', async () => {
    const hub = await TestHub.create();
    const [running, odd] = setUps();
    const { grains } = await hub.silo([Purse], { lease, ...running });
    await grains.get(Purse, 'a').deposit(1);
    const failures = await refusals(range(3).map(() => hub.silo([Purse], { lease, ...odd })));
    expect(failures).toEqual(range(3).map(() => expect.stringMatching(reason) as string));
    expect(await grains.get(Purse, 'a').deposit(1)).toBe(2);
  });

  it('do not both start when they boot at the same moment', async () => {
    const rounds = range(4).map(async () => {
      const hub = await TestHub.create();
      return (await refusals(setUps().map((options) => hub.silo([Purse], { lease, ...options }))))[0];
    });
    expect(await Promise.all(rounds)).toEqual(range(4).map(() => expect.stringMatching(reason) as string));
  });
});

it('refuses a silo on another broker that began to join first and finished last', async () => {
  const hub = await TestHub.create();
  await hub.silo([Purse], { lease });
  await runSql(hub.databaseUrl, 'UPDATE granary_members SET joined_at = joined_at + 60000 WHERE hub = ?', [hub.name]);
  await expect(hub.silo([Purse], { lease, nats: otherNats.url })).rejects.toThrow(ANOTHER_BROKER);
});

it('refuses another database even while the running silo cannot reach its own', async () => {
  const hub = await TestHub.create();
  const proxy = await TcpProxy.before(hub.databaseUrl);
  await hub.silo([Purse], { database: proxy.url });
  proxy.cut();
  await expect(hub.silo([Purse], { database: otherDatabase }).finally(() => proxy.mend())).rejects.toThrow(
    ANOTHER_DATABASE,
  );
});

it('refuses a grain without a database', async () => {
  await expect((await TestHub.create()).client([Purse])).rejects.toThrow('The grain "purse" needs a database');
});
