import { randomBytes } from 'node:crypto';
import { Database } from '@granary/store';
import { SCHEMA_OPTIONS } from '../../libs/store/src/schema/migrate';
import { createDatabase } from '../../tools/servers';
import { Purse } from '../fixtures/cluster-grains';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { runSql } from '../support/sql';
import { TcpProxy } from '../support/tcp-proxy';
import { TestHub } from '../support/test-hub';

const adminUrl = process.env.TEST_MYSQL_ADMIN_URL!;

async function withoutDdlRights(databaseUrl: string): Promise<string> {
  const url = new URL(databaseUrl);
  url.username = `user${randomBytes(6).toString('hex')}`;
  await runSql(adminUrl, "CREATE USER ?@'%' IDENTIFIED BY ?", [url.username, url.password]);
  await runSql(adminUrl, "GRANT SELECT, INSERT, UPDATE, DELETE ON ??.* TO ?@'%'", [
    url.pathname.slice(1),
    url.username,
  ]);
  return url.href;
}

describe('migrations', () => {
  it('are applied once when five silos boot on an empty schema and the one migrating is killed', async () => {
    const database = await createDatabase(adminUrl);
    const hub = await TestHub.create({ database });
    const proxy = await TcpProxy.before(database);
    const halfway = proxy.intercept('CREATE TABLE `granary_states`');
    const migrating = hub.launch('cluster-silo', { database: proxy.url });
    await halfway;
    const others = range(4).map(() => hub.launch('cluster-silo'));
    const waiting = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'";
    await eventually(async () => expect(await runSql(database, waiting)).toHaveLength(4), 60_000);

    await migrating.kill();
    proxy.cut();
    await Promise.all(others.map((silo) => silo.ready()));
    expect(await runSql(database, 'SELECT name FROM granary_migrations')).toHaveLength(
      SCHEMA_OPTIONS.migrations.length,
    );
    const { grains } = await hub.client();
    expect(await grains.get(Purse, 'a').deposit(5)).toBe(5);
  }, 120_000);

  it('refuse a schema that is newer than the code', async () => {
    const url = await createDatabase(adminUrl);
    await (await Database.open(url, 'hub')).close();
    await runSql(url, "INSERT INTO granary_migrations (timestamp, name) VALUES (9999999999999, 'Later9999999999999')");
    await expect(Database.open(url, 'hub')).rejects.toMatchObject({
      code: 'GRANARY_INVALID_SETUP',
      message: expect.stringMatching(/Later9999999999999.*Upgrade/) as string,
    });
  });

  it('need no DDL rights once they have been applied', async () => {
    const ownerUrl = await createDatabase(adminUrl);
    const hub = await TestHub.create({ database: await withoutDdlRights(ownerUrl) });
    await expect(hub.silo([Purse])).rejects.toThrow(/CREATE command denied/);

    await (await Database.open(ownerUrl, 'hub')).close();
    const first = await hub.silo([Purse]);
    await first.grains.get(Purse, 'a').deposit(5);
    await first.app.close();
    expect(await (await hub.silo([Purse])).grains.get(Purse, 'a').balance()).toBe(5);
  });
});

it('a server that does not know lists of rows is refused at boot', async () => {
  const proxy = await TcpProxy.before(await createDatabase(adminUrl));
  const probe = proxy.intercept('UNION ALL VALUES');
  const opening = Database.open(proxy.url, 'old');
  const { client, server, data } = await probe;
  server.once('data', (answer) => client.write(answer));
  server.write(Buffer.from(data.toString('latin1').replace('VALUES', '??????'), 'latin1'));
  await expect(opening).rejects.toThrow('it is too old');
});
