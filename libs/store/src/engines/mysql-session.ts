import { deadlines, Deferred, formatDuration, ignore, monotonicClock } from '@granary/core';
import type { PoolConnection } from 'mysql2';
import { DatabaseError, type Fault, type Result, type Session } from './engine';
import { type PrimaryGuard, READ_ONLY_ERRORS } from './primary-guard';

const DUPLICATE_KEY = 1062;
// Too many connections, shutdown, lock wait, deadlock, interrupted, killed, idle for too long.
const BUSY_ERRORS = [1040, 1053, 1205, 1213, 1317, 1927, 4031];
// A password that is being changed, a blocked host, a user's own limits (2), offline mode, a statement's time (2).
const ADMISSION_ERRORS = [1045, 1129, 1203, 1226, 3032, 3024, 1969];
// A node that is not ready, a bad handshake, an aborted connection (2), and failed reads and writes of the link.
const LINK_ERRORS = [1047, 1043, 1152, 1184, 1154, 1156, 1158, 1159, 1160, 1161];
const PASSING_ERRORS = new Set([...BUSY_ERRORS, ...READ_ONLY_ERRORS, ...ADMISSION_ERRORS, ...LINK_ERRORS]);

/** One pooled connection. A link that hangs or breaks is destroyed, never handed back to the pool. */
export class MysqlSession implements Session {
  private isClosed = false;
  private connecting?: Promise<PoolConnection>;
  private connection?: PoolConnection;
  private readonly unanswered = new Set<Deferred<Result>>();

  constructor(
    private readonly connect: () => Promise<PoolConnection>,
    private readonly guard: PrimaryGuard,
    private readonly timeoutMs: number,
  ) {}

  async query(sql: string): Promise<Result> {
    if (this.isClosed) throw new DatabaseError('the connection is closed', 'passing');
    const answer = new Deferred<Result>();
    this.unanswered.add(answer);
    const expire = (): void => answer.reject(new Error(`no answer came within ${formatDuration(this.timeoutMs)}`));
    const timeout = deadlines.add({ expire }, monotonicClock.now() + this.timeoutMs);
    try {
      const sent = this.connection ? this.guard.query(this.connection, sql) : this.sendOnceConnected(sql);
      sent.then(answer.resolve, answer.reject);
      return await answer.promise;
    } catch (error) {
      const fault = faultOf(error);
      if (fault === 'passing') this.close();
      throw new DatabaseError(error, fault);
    } finally {
      timeout.cancel();
      this.unanswered.delete(answer);
    }
  }

  /** For a connection whose session has not been changed. */
  release(): void {
    if (!this.isClosed) this.connecting?.then((connection) => connection.release(), ignore);
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    // The driver never answers a query on a connection that it was told to end.
    for (const answer of this.unanswered) answer.reject(new Error('the connection was closed'));
    this.connecting?.then(destroy, ignore);
  }

  private async sendOnceConnected(sql: string): Promise<Result> {
    this.connection = await (this.connecting ??= this.connect());
    // A query that has failed while it waited for the pool must not run after all.
    if (this.isClosed) throw new Error('the connection was closed');
    return this.guard.query(this.connection, sql);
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
