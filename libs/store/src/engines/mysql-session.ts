import { Deferred, formatDuration, ignore } from '@granary/core';
import type { PoolConnection } from 'mysql2';
import type { QueryRunner } from 'typeorm';
import { DatabaseError, type Fault, type Result, type Session, type Writer } from './engine';
import { type PrimaryGuard, READ_ONLY_ERRORS } from './primary-guard';

// Hex doubles the size of a piece.
const QUERY_CHARACTERS = 3 * 1024 * 1024;
export const LEAST_PACKET_BYTES = 4 * 1024 * 1024;

const DUPLICATE_KEY = 1062;
// Too many connections, shutdown, lock wait, deadlock, interrupted, killed, idle for too long.
const BUSY_ERRORS = [1040, 1053, 1205, 1213, 1317, 1927, 4031];
// A password that is being changed, a blocked host, a user's own limits (2), offline mode, a statement's time (2).
const ADMISSION_ERRORS = [1045, 1129, 1203, 1226, 3032, 3024, 1969];
// A node that is not ready, a bad handshake, an aborted connection (2), and failed reads and writes of the link.
const LINK_ERRORS = [1047, 1043, 1152, 1184, 1154, 1156, 1158, 1159, 1160, 1161];
const PASSING_ERRORS = new Set([...BUSY_ERRORS, ...READ_ONLY_ERRORS, ...ADMISSION_ERRORS, ...LINK_ERRORS]);

/** One pooled connection. A link that hangs or breaks is destroyed, never handed back to the pool. */
export class MysqlSession implements Session, Writer {
  private isClosed = false;
  private readonly unanswered = new Set<Deferred<Result>>();

  constructor(
    private readonly runner: QueryRunner,
    private readonly guard: PrimaryGuard,
    private readonly timeoutMs: number,
    private readonly onClose: () => void = ignore,
  ) {}

  async query(sql: string): Promise<Result> {
    if (this.isClosed) throw new DatabaseError('the connection is closed', 'passing');
    const answer = new Deferred<Result>();
    this.unanswered.add(answer);
    const timer = setTimeout(
      () => answer.reject(new Error(`no answer came within ${formatDuration(this.timeoutMs)}`)),
      this.timeoutMs,
    ).unref();
    try {
      this.guard.query(this.runner, sql).then(answer.resolve, answer.reject);
      return await answer.promise;
    } catch (error) {
      const fault = faultOf(error);
      if (fault === 'passing') this.close();
      throw new DatabaseError(error, fault);
    } finally {
      clearTimeout(timer);
      this.unanswered.delete(answer);
    }
  }

  async transact(statements: string[]): Promise<void> {
    try {
      // One string where it fits: a process that pauses between two queries keeps its locks.
      for (const query of pack(['BEGIN', ...statements, 'COMMIT'])) await this.query(query);
    } catch (error) {
      // The transaction is still open, and the next BEGIN would commit half of it.
      await this.query('ROLLBACK').catch(() => this.close());
      throw error;
    }
  }

  /** For a connection whose session has not been changed. */
  release(): void {
    if (!this.isClosed) void this.runner.release();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.onClose();
    // The driver never answers a query on a connection that it was told to end.
    for (const answer of this.unanswered) answer.reject(new Error('the connection was closed'));
    this.runner.connect().then(destroy, ignore);
  }
}

/** The driver's own `destroy` only half closes the socket, and waits for a peer that may be gone. */
function destroy(connection: PoolConnection & { stream?: { destroy(): void } }): void {
  connection.destroy();
  connection.stream?.destroy();
}

export function faultOf(error: unknown): Fault {
  const { errno = 0, sqlState } = error as { errno?: number; sqlState?: string };
  if (errno === DUPLICATE_KEY) return 'duplicate';
  return sqlState && !PASSING_ERRORS.has(errno) ? 'refused' : 'passing';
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
