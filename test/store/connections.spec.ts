import { randomUUID } from 'node:crypto';
import { Deferred } from '@granary/core';
import { createPool, type PoolConnection } from 'mysql2';
import { MysqlSession } from '../../libs/store/src/engines/mysql-session';
import { MysqlWriter } from '../../libs/store/src/engines/mysql-writer';
import { PrimaryGuard } from '../../libs/store/src/engines/primary-guard';
import { afterTest } from '../support/test-hub';
import { mysqlUrl, TestStore } from './test-store';

async function connect(): Promise<PoolConnection> {
  const pool = createPool({ uri: await mysqlUrl(), multipleStatements: true, allowPublicKeyRetrieval: true });
  afterTest(() => pool.promise().end());
  afterTest(() => void jest.restoreAllMocks());
  return new Promise((resolve, reject) =>
    pool.getConnection((error, connection) => (error ? reject(error) : resolve(connection))),
  );
}

it('a query that was given up while it waited for a connection is never sent', async () => {
  const [connection, guard, granted] = [await connect(), new PrimaryGuard(), new Deferred<PoolConnection>()];
  await guard.query(connection, 'DO 0');
  const sent = jest.spyOn(connection, 'query');

  const session = new MysqlSession(() => granted.promise, guard, 0);
  await expect(session.query('DO 1')).rejects.toThrow('no answer came');
  granted.resolve(connection);
  await new Promise(setImmediate);
  expect(sent).not.toHaveBeenCalled();
});

it('a writer stops pinging a connection that it has lost', async () => {
  const connection = await connect();
  const [started, stopped] = [jest.spyOn(globalThis, 'setInterval'), jest.spyOn(globalThis, 'clearInterval')];
  const session = new MysqlSession(() => Promise.resolve(connection), new PrimaryGuard(), 60_000);
  const writer = await MysqlWriter.open(session, `'${randomUUID()}'`);
  afterTest(() => writer.close());
  await expect(session.query('KILL CONNECTION_ID()')).rejects.toMatchObject({ fault: 'passing' });

  const [ping] = started.mock.lastCall!;
  ping();
  await new Promise(setImmediate);
  expect(stopped).toHaveBeenCalledWith(started.mock.results.at(-1)!.value);
});

it('a member that is paused in a commit keeps no other from joining or committing', async () => {
  const { database, cluster, memberId } = await TestStore.open(await mysqlUrl());
  const { dialect, hub, engine } = database;
  const raise = (id: string): string => dialect.raiseFence(dialect.literal(hub), dialect.literal(id), 0);
  const paused = await engine.openWriter(memberId);
  afterTest(() => paused.close());
  await (paused as MysqlWriter)['session'].query(raise(memberId));

  // Their fences lie on either side of its own.
  for (const id of ['!', '~']) {
    await cluster.addMember({ id, node: 'node', hosts: '' }, 60_000);
    const writer = await engine.openWriter(`${hub} ${id}`);
    await expect(writer.transact([raise(id)]).finally(() => writer.close())).resolves.toBeUndefined();
  }
});
