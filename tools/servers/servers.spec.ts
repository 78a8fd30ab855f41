import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import retry from 'async-retry';
import { createConnection } from 'mysql2/promise';
import { connect } from 'nats';
import { ROOT } from '../root';
import { createDatabase, Sandbox, startMysql, startNats } from '.';

async function query(uri: string, sql: string) {
  const connection = await createConnection({ uri, allowPublicKeyRetrieval: true });
  try {
    return (await connection.query(sql))[0];
  } finally {
    await connection.end();
  }
}

describe('throw-away servers', () => {
  it('brings NATS back on its port, with its configuration', async () => {
    const nats = await startNats({ config: 'max_payload: 4096' });
    try {
      await nats.kill();
      await expect(connect({ servers: nats.url })).rejects.toThrow('CONNECTION_REFUSED');
      await nats.restart();
      const client = await connect({ servers: nats.url });
      const maxPayload = client.info?.max_payload;
      await client.close();
      expect(maxPayload).toBe(4096);
    } finally {
      await nats.stop();
    }
  });

  it('keeps what the database committed through a crash and a restart', async () => {
    const mysql = await startMysql();
    try {
      const url = await createDatabase(mysql.adminUrl);
      await query(url, 'CREATE TABLE kept AS SELECT 7 AS n');
      await mysql.kill();
      await expect(query(url, 'SELECT 1')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
      await mysql.restart();
      await mysql.restart();
      expect(await query(url, 'SELECT n FROM kept')).toEqual([{ n: 7 }]);
      await expect(query(url, 'SELECT * FROM mysql.user')).rejects.toThrow('denied');
    } finally {
      await mysql.stop();
    }
  }, 120_000);

  it('says why a server did not start', async () => {
    await expect(startNats({ config: 'no_such_setting: 1' })).rejects.toThrow('no_such_setting');
  });
});

describe('Sandbox', () => {
  it('removes its folder when it is disposed of', async () => {
    const sandbox = new Sandbox('spec');
    sandbox.spawn({ file: 'sleep', args: ['60'] });
    await sandbox.dispose();
    expect([sandbox.running, existsSync(sandbox.folder)]).toEqual([false, false]);
  });

  it('leaves nothing behind when its owner is killed', async () => {
    const script = `
      const sandbox = new (require(process.argv[1]).Sandbox)('spec');
      console.log(JSON.stringify([sandbox.folder, sandbox.spawn({ file: 'sleep', args: ['60'] }).pid]));`;
    const owner = spawn(process.execPath, ['-e', script, join(ROOT, 'dist/tools/servers')]);
    const [folder, pid] = JSON.parse(String(await once(owner.stdout, 'data'))) as [string, number];
    expect(existsSync(folder)).toBe(true);
    owner.kill('SIGKILL');
    await retry(
      () => {
        expect(existsSync(folder)).toBe(false);
        expect(() => process.kill(pid, 0)).toThrow('ESRCH');
      },
      { retries: 100, factor: 1, minTimeout: 100 },
    );
  });
});
