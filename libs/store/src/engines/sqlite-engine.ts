import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { GranaryError, ignore, isGranaryError, messageOf } from '@granary/core';
import Sqlite from 'libsql';
import { DataSource } from 'typeorm';
import { migrate, SCHEMA_OPTIONS } from '../schema/migrate';
import { DatabaseError, type Engine, type Fault, type Result, type Session, type Writer } from './engine';
import { sqliteDialect } from './sqlite-dialect';

const IN_MEMORY = ':memory:';

/**
 * The embedded database. It has one connection, and a transaction runs from start to end in one synchronous
 * call, so no other query can land inside it.
 */
export class SqliteEngine implements Engine {
  readonly dialect = sqliteDialect;
  readonly isExclusive = true;
  private connection!: Sqlite.Database;
  private readonly dataSource: DataSource;

  private constructor(
    file: string,
    private readonly lock: Sqlite.Database | undefined,
  ) {
    this.dataSource = new DataSource({
      ...SCHEMA_OPTIONS,
      type: 'better-sqlite3',
      driver: Sqlite,
      database: file,
      statementCacheSize: 0,
      prepareDatabase: (connection: Sqlite.Database) => {
        connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
        this.connection = connection;
      },
    });
  }

  static async open(file: string): Promise<SqliteEngine> {
    let engine: SqliteEngine | undefined;
    try {
      engine = new SqliteEngine(file, file === IN_MEMORY ? undefined : lockOut(file));
      await engine.dataSource.initialize();
      await migrate(engine.dataSource.createQueryRunner(), 'all');
      return engine;
    } catch (error) {
      await engine?.close();
      if (isGranaryError(error)) throw error;
      throw new GranaryError('GRANARY_UNAVAILABLE', `Cannot open the database ${file}: ${messageOf(error)}`);
    }
  }

  async query(sql: string): Promise<Result> {
    try {
      return await this.dataSource.createQueryRunner().query(sql, [], true);
    } catch (error) {
      throw new DatabaseError(error, faultOf(error));
    }
  }

  openSession(): Promise<Session> {
    return Promise.resolve({ query: (sql) => this.query(sql), close: ignore });
  }

  openWriter(): Promise<Writer> {
    return Promise.resolve({
      transact: (statements) => Promise.resolve().then(() => this.transact(statements)),
      read: (sql) => this.query(sql),
      close: ignore,
    });
  }

  evictWriter(): Promise<void> {
    return Promise.resolve();
  }

  async close(): Promise<void> {
    if (this.dataSource.isInitialized) {
      // Leaves everything in the one file, which users may then copy.
      await this.query('PRAGMA wal_checkpoint(TRUNCATE)').catch(ignore);
      await this.dataSource.destroy();
    }
    this.lock?.close();
  }

  private transact(statements: string[]): void {
    try {
      for (const statement of ['BEGIN IMMEDIATE', ...statements, 'COMMIT']) this.connection.exec(statement);
    } catch (error) {
      if (this.dataSource.isInitialized && this.connection.inTransaction) this.connection.exec('ROLLBACK');
      throw new DatabaseError(error, faultOf(error));
    }
  }
}

/** The system frees the lock when its process ends. It is on a file of its own, so that tools can read the data. */
function lockOut(file: string): Sqlite.Database {
  mkdirSync(dirname(file), { recursive: true });
  const lock = new Sqlite(`${existsSync(file) ? realpathSync(file) : file}.lock`, { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    if (faultOf(error) !== 'passing') throw error;
    throw new GranaryError(
      'GRANARY_INVALID_SETUP',
      `Another silo has ${file} open. The embedded mode is for one process: to run several, give "nats" and a MySQL "database".`,
    );
  }
}

function faultOf(error: unknown): Fault {
  const { code } = error as { code?: string };
  if (code === 'SQLITE_CONSTRAINT_PRIMARYKEY') return 'duplicate';
  return code === 'SQLITE_BUSY' ? 'passing' : 'refused';
}
