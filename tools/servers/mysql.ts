import { randomUUID } from 'node:crypto';
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import execa from 'execa';
import { createConnection, type RowDataPacket } from 'mysql2/promise';
import { inDocker } from './docker';
import { freePort, LOOPBACK } from './ports';
import { findProgram, type Program } from './programs';
import { Sandbox, type Command } from './sandbox';
import { launch, type Recipe, type Server } from './server';

export interface MysqlOptions {
  /** The path of the `mysqld` or `mariadbd` to run, instead of the first that is found. */
  program?: string;
  /** More arguments for the server, such as `--max-allowed-packet=1M`. */
  args?: string[];
}

export interface MysqlServer extends Server {
  /** A login with every right, which `mysql2` takes as it is. */
  readonly adminUrl: string;
  /** Such as `MySQL 8.4.2` or `MariaDB 10.11.14`. */
  readonly version: string;
}

const ADVICE = 'Put mysqld (MySQL 8.4) or mariadbd (MariaDB 10.11 or later) on PATH';

/** Starts MySQL or MariaDB, with the durability that it has by default. */
export async function startMysql(options: MysqlOptions = {}): Promise<MysqlServer> {
  const program = options.program
    ? { file: options.program }
    : await findProgram(['mysqld', 'mariadbd'], ['mariadb-server-core', 'mariadb-client-core']);
  const port = await freePort();
  const password = randomUUID();
  const args = [`--port=${port}`, '--max-connections=500', '--skip-name-resolve', ...(options.args ?? [])];
  const container = { image: 'mysql:8.4', port, args: () => args, env: { MYSQL_ROOT_PASSWORD: password } };
  const recipe =
    program instanceof Error ? await inDocker(container, ADVICE, program) : await local(program, args, password);

  const adminUrl = `mysql://root:${password}@${LOOPBACK}:${port}/?allowPublicKeyRetrieval=true`;
  let version = '';
  const server = await launch(recipe, port, async () => (version = await readVersion(adminUrl)));
  return { ...server, adminUrl, version };
}

async function local(program: Program, args: string[], password: string): Promise<Recipe> {
  const isMariadb = (await execa(program.file, ['--version'], { env: program.env })).stdout.includes('MariaDB');
  const basedir = join(realpathSync(program.file), '../..');
  const sandbox = new Sandbox('mysql');
  const inside = (name: string): string => join(sandbox.folder, name);

  // A server deletes the temporary tables that it finds at start, so each needs a tmpdir of its own.
  const paths = ['--no-defaults', `--basedir=${basedir}`, `--datadir=${inside('data')}`, `--tmpdir=${sandbox.folder}`];
  const user = process.getuid?.() === 0 ? ['--user=root'] : [];
  const prepare: Command = isMariadb
    ? { ...program, file: join(basedir, 'bin/mariadb-install-db'), args: [...paths, '--skip-test-db', '--force'] }
    : { ...program, args: [...paths, ...user, '--initialize'] };

  // Other users of this machine can reach the port, so even a throw-away server has no open login.
  const admin = `root@'${LOOPBACK}'`;
  writeFileSync(
    inside('init.sql'),
    `CREATE USER IF NOT EXISTS ${admin} IDENTIFIED BY '${password}';\nGRANT ALL ON *.* TO ${admin} WITH GRANT OPTION;\n`,
  );
  const listening = [
    `--bind-address=${LOOPBACK}`,
    `--socket=${inside('socket')}`,
    ...(isMariadb ? [] : ['--mysqlx=OFF']),
  ];
  const serve = { ...program, args: [...paths, ...user, ...listening, `--init-file=${inside('init.sql')}`, ...args] };
  return { sandbox, prepare, serve };
}

async function readVersion(url: string): Promise<string> {
  const connection = await createConnection(url);
  try {
    const [[row]] = await connection.query<RowDataPacket[]>('SELECT VERSION() AS version');
    const version = String(row?.version);
    return `${version.includes('MariaDB') ? 'MariaDB' : 'MySQL'} ${version.split('-')[0]}`;
  } finally {
    await connection.end();
  }
}
