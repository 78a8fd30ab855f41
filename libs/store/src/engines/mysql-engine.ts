import { createHash } from 'node:crypto';
import { GranaryError, ignore, isGranaryError, messageOf, settlesWithin } from '@granary/core';
import type { PoolConnection } from 'mysql2';
import { DataSource } from 'typeorm';
import { migrate, pendingSql } from '../schema/migrate';
import { DatabaseError, type Engine, type Result, type Session, type Writer } from './engine';
import { mysqlDialect, tableOf } from './mysql-dialect';
import { type MysqlOptions, toDataSourceOptions } from './mysql-options';
import { MysqlSession } from './mysql-session';
import { LEAST_PACKET_BYTES, MysqlWriter } from './mysql-writer';
import { PrimaryGuard } from './primary-guard';

const QUERY_TIMEOUT_MS = 15_000;
const MIGRATION_WAIT_SECONDS = 300;
const CLOSE_TIMEOUT_MS = 2000;

export class MysqlEngine implements Engine {
  readonly dialect = mysqlDialect;
  readonly isExclusive = false;
  private readonly guard = new PrimaryGuard();

  private constructor(private readonly dataSource: DataSource) {}

  static open(options: MysqlOptions): Promise<MysqlEngine> {
    return MysqlEngine.connect(options, (engine, database) => engine.migrateAlone(database).then(() => engine));
  }

  static pendingSql(options: MysqlOptions): Promise<string[]> {
    return MysqlEngine.connect(options, (engine) =>
      pendingSql(engine.dataSource.createQueryRunner()).finally(() => engine.close()),
    );
  }

  private static async connect<T>(
    options: MysqlOptions,
    use: (engine: MysqlEngine, database: string) => Promise<T>,
  ): Promise<T> {
    const settings = toDataSourceOptions(options);
    const engine = new MysqlEngine(new DataSource(settings));
    try {
      await engine.dataSource.initialize();
      await engine.requireSettings();
      return await use(engine, settings.database!);
    } catch (error) {
      await engine.close();
      if (isGranaryError(error)) throw error;
      const where = `${settings.socketPath ?? `${settings.host}:${settings.port ?? 3306}`}/${settings.database}`;
      throw new GranaryError('GRANARY_UNAVAILABLE', `Cannot open the database at ${where}: ${messageOf(error)}`);
    }
  }

  async query(sql: string): Promise<Result> {
    const session = this.newSession(QUERY_TIMEOUT_MS);
    try {
      return await session.query(sql);
    } catch (error) {
      // It may have no connection to give back.
      session.close();
      throw error;
    } finally {
      session.release();
    }
  }

  openSession(timeoutMs: number): Promise<Session> {
    return Promise.resolve(this.newSession(timeoutMs));
  }

  async openWriter(name: string): Promise<Writer> {
    await this.evictWriter(name);
    return MysqlWriter.open(this.newSession(QUERY_TIMEOUT_MS), lockName(name));
  }

  async evictWriter(name: string): Promise<void> {
    const { records } = await this.query(`SELECT IS_USED_LOCK(${lockName(name)}) AS holder`);
    const holder = Number(records[0]?.holder);
    if (!holder) return;
    await this.query(`KILL ${holder}`).catch((error: unknown) => {
      // It has ended by itself, or belongs to another database user and is left to its timeouts.
      if (!(error instanceof DatabaseError && error.fault === 'refused')) throw error;
    });
  }

  async close(): Promise<void> {
    if (this.dataSource.isInitialized) await settlesWithin(this.dataSource.destroy(), CLOSE_TIMEOUT_MS);
  }

  /** TypeORM keeps the pool. Its query runner would add events, logs and a wrapper to each query. */
  private newSession(timeoutMs: number): MysqlSession {
    const connect = (): Promise<PoolConnection> => this.dataSource.driver.obtainMasterConnection();
    return new MysqlSession(connect, this.guard, timeoutMs);
  }

  private async requireSettings(): Promise<void> {
    const { records } = await this.query('SELECT @@autocommit AS autocommit, @@max_allowed_packet AS packet');
    const [autocommit, packet] = [Number(records[0]?.autocommit), Number(records[0]?.packet)];
    // Without it, a pooled connection would keep its first snapshot, and no heartbeat would ever commit.
    if (!autocommit) throw new Error('its connections start with autocommit off, and Granary needs it on');
    // The server hangs up on a larger query, which looks like an outage and would be tried again and again.
    if (packet < LEAST_PACKET_BYTES)
      throw new Error(`its max_allowed_packet is ${packet}, and Granary needs ${LEAST_PACKET_BYTES} or more`);
    // An older server would start, and refuse the first commit that removes two rows.
    await this.query(`SELECT * FROM ${tableOf([['1'], ['2']])} v`).catch((error: DatabaseError) => {
      throw error.fault === 'refused'
        ? new Error('it is too old. Granary is tested on MySQL 8.4 and MariaDB 10.11')
        : error;
    });
  }

  /** The server frees a named lock with its connection, so a silo that is killed leaves nothing to clear. */
  private async migrateAlone(database: string): Promise<void> {
    const runner = this.dataSource.createQueryRunner();
    const lock = lockName(`migrations of ${database}`);
    try {
      const { records } = await runner.query(`SELECT GET_LOCK(${lock}, ${MIGRATION_WAIT_SECONDS}) AS won`, [], true);
      if (!Number((records[0] as { won: unknown }).won))
        throw new Error('another process has been migrating it for too long');
      await migrate(runner, 'none');
    } finally {
      await runner.query(`DO RELEASE_LOCK(${lock})`).catch(ignore);
      await runner.release();
    }
  }
}

/** Lock names hold for the whole server, and have at most 64 characters. */
function lockName(name: string): string {
  return `'granary:${createHash('sha256').update(name).digest('hex').slice(0, 40)}'`;
}
