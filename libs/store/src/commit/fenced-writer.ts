import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../database';
import { DatabaseError, type Writer } from '../engines/engine';
import { fences } from '../schema/tables';

const RECONNECT_PAUSE_MS = 100;

export type Verdict =
  | { readonly outcome: 'committed' }
  /** The member has been declared dead, and will never commit again. */
  | { readonly outcome: 'fenced' }
  | { readonly outcome: 'rolled-back'; readonly error: DatabaseError }
  | { readonly outcome: 'unknown' };

/**
 * Runs one member's transactions. Each raises the number in the member's fence row, on condition that the fence is
 * open and the number is the expected one. That stops a dead member, and tells what became of a lost reply.
 */
export class FencedWriter {
  private writer?: Writer;
  private seq = 0;
  private isClosed = false;

  constructor(
    private readonly database: Database,
    private readonly memberId: string,
  ) {}

  async transact(statements: string[]): Promise<Verdict> {
    const writer = this.writer ?? (await this.connected());
    if (!writer) return { outcome: 'fenced' };
    const { dialect, hub } = this.database;
    const fence = dialect.raiseFence(dialect.literal(hub), dialect.literal(this.memberId), this.seq);
    try {
      await writer.transact([fence, ...statements]);
      this.seq++;
      return { outcome: 'committed' };
    } catch (error) {
      return this.findOut(error instanceof DatabaseError ? error : new DatabaseError(error, 'refused'));
    }
  }

  close(): void {
    this.isClosed = true;
    this.disconnect();
  }

  /** Reading the number is not enough, as the transaction may still be on its way. Skipping past it settles that. */
  private async findOut(error: DatabaseError): Promise<Verdict> {
    const { seq, database } = this;
    const fenceRow = database.sql`hub = ${database.hub} AND id = ${this.memberId}`.text;
    if (error.fault === 'passing') this.disconnect();
    for (let writer; (writer = await this.connected());) {
      try {
        await writer.transact([`UPDATE ${fences.name} SET seq = ${seq + 2} WHERE ${fenceRow} AND seq = ${seq}`]);
        const { records } = await writer.read(`SELECT ${fences.selectList} FROM ${fences.name} WHERE ${fenceRow}`);
        if (!records[0]) break;
        const fence = fences.decode(records[0]);
        this.seq = fence.seq;
        if (fence.seq === seq + 1) return { outcome: 'committed' };
        return fence.closedAt === 0 ? { outcome: 'rolled-back', error } : { outcome: 'fenced' };
      } catch {
        this.disconnect();
        await sleep(RECONNECT_PAUSE_MS);
      }
    }
    return { outcome: 'unknown' };
  }

  /** Keeps trying until it has a connection or is closed. */
  private async connected(): Promise<Writer | undefined> {
    while (!this.writer && !this.isClosed) {
      this.writer = await this.database.engine
        .openWriter(this.memberId)
        .catch(() => sleep(RECONNECT_PAUSE_MS, undefined));
    }
    if (this.isClosed) this.disconnect();
    return this.writer;
  }

  private disconnect(): void {
    this.writer?.close();
    this.writer = undefined;
  }
}
