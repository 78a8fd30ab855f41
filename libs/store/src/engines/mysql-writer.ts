import type { Result, Writer } from './engine';
import type { MysqlSession } from './mysql-session';

// Hex doubles the size of a piece.
const QUERY_CHARACTERS = 3 * 1024 * 1024;
export const LEAST_PACKET_BYTES = 4 * 1024 * 1024;

const PING_INTERVAL_MS = 4000;

// REPEATABLE READ's gap locks deadlock concurrent inserts. Without strict mode a long key would be cut short.
// Without autocommit, a transaction needs no BEGIN, which the server would answer with a packet of its own.
// The timeouts free the locks of a paused process that no other silo has the right to evict.
const SETTINGS = `SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SET SESSION sql_mode = 'STRICT_ALL_TABLES', autocommit = 0, innodb_lock_wait_timeout = 5,
    wait_timeout = 10, net_write_timeout = 10`;

/** The connection on which a member commits. */
export class MysqlWriter implements Writer {
  private readonly pings = setInterval(() => this.ping(), PING_INTERVAL_MS).unref();

  private constructor(private readonly session: MysqlSession) {}

  /** The lock is only a name tag, by which another process can find this connection. */
  static async open(session: MysqlSession, lock: string): Promise<MysqlWriter> {
    try {
      await session.query(`${SETTINGS}; SELECT GET_LOCK(${lock}, 1)`);
      return new MysqlWriter(session);
    } catch (error) {
      session.close();
      throw error;
    }
  }

  async transact(statements: string[]): Promise<void> {
    try {
      // One string where it fits: a process that pauses between two queries keeps its locks.
      for (const query of pack([...statements, 'COMMIT'])) await this.session.query(query);
    } catch (error) {
      // The transaction is still open, and the next one would commit half of it.
      await this.session.query('ROLLBACK').catch(() => this.close());
      throw error;
    }
  }

  async read(sql: string): Promise<Result> {
    const result = await this.session.query(sql);
    // Even a read begins a transaction, for which a migration would have to wait.
    await this.session.query('ROLLBACK');
    return result;
  }

  close(): void {
    clearInterval(this.pings);
    this.session.close();
  }

  private ping(): void {
    this.session.query('DO 0').catch(() => this.close());
  }
}

function* pack(statements: string[]): Generator<string> {
  let query = '';
  for (const statement of statements) {
    if (query && query.length + statement.length > QUERY_CHARACTERS) {
      yield query;
      query = '';
    }
    query += query ? `;${statement}` : statement;
  }
  yield query;
}
