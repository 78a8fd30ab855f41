import type { Connection } from 'mysql2';
import type { Result } from './engine';

export const READ_ONLY_ERRORS = [1290, 1792, 1836];

/**
 * After a failover, pooled connections still lead to the former primary, which would go on answering reads with old
 * state. So a connection is checked before its first use, and again once any has met a read-only server.
 */
export class PrimaryGuard {
  private checked = new WeakSet<Connection>();

  async query(connection: Connection, sql: string): Promise<Result> {
    const { checked } = this;
    if (!checked.has(connection)) {
      const { records } = await send(connection, 'SELECT @@read_only AS isOn');
      if (Number(records[0]!.isOn)) {
        this.checked = new WeakSet();
        throw new Error('the server is read-only');
      }
      checked.add(connection);
    }
    try {
      return await send(connection, sql);
    } catch (error) {
      if (READ_ONLY_ERRORS.includes((error as { errno: number }).errno)) this.checked = new WeakSet();
      throw error;
    }
  }
}

function send(connection: Connection, sql: string): Promise<Result> {
  return new Promise((resolve, reject) => {
    connection.query(sql, (error, answer) => {
      if (error) reject(error);
      else if (Array.isArray(answer)) resolve({ records: answer as Result['records'] });
      else resolve({ records: [], affected: answer.affectedRows });
    });
  });
}
