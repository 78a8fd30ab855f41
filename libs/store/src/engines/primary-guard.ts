import type { QueryRunner } from 'typeorm';
import type { Result } from './engine';

export const READ_ONLY_ERRORS = [1290, 1792, 1836];

/**
 * After a failover, pooled connections still lead to the former primary, which would go on answering reads with old
 * state. So a connection is checked before its first use, and again once any has met a read-only server.
 */
export class PrimaryGuard {
  private checked = new WeakSet<object>();

  async query(runner: QueryRunner, sql: string): Promise<Result> {
    const connection = (await runner.connect()) as object;
    const { checked } = this;
    if (!checked.has(connection)) {
      const { records } = await runner.query('SELECT @@read_only AS isOn', undefined, true);
      if (Number((records[0] as { isOn: unknown }).isOn)) {
        this.checked = new WeakSet();
        throw new Error('the server is read-only');
      }
      checked.add(connection);
    }
    try {
      return await runner.query(sql, undefined, true);
    } catch (error) {
      if (READ_ONLY_ERRORS.includes((error as { errno: number }).errno)) this.checked = new WeakSet();
      throw error;
    }
  }
}
