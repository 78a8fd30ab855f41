import { GranaryError, messageOf, quote } from '@granary/core';
import type { AnyTable, Cell } from '../schema/table';

export interface Result {
  readonly records: Record<string, unknown>[];
  readonly affected?: number;
}

/** A connection of one user's own. */
export interface Session {
  query(sql: string): Promise<Result>;
  close(): void;
}

export interface Writer {
  /** Runs the statements as one transaction. After a throw none is open, but it may have committed. */
  transact(statements: string[]): Promise<void>;
  read(sql: string): Promise<Result>;
  close(): void;
}

/** The SQL in which the engines differ. Rows are lists of literals. */
export interface Dialect {
  readonly now: string;
  /** A join that reads its left side first. */
  readonly orderedJoin: string;
  /** A statement, if one is needed, after which the next query sees what open transactions have written. */
  readonly readUncommitted: string;
  literal(cell: Cell): string;
  useIndex(name: string): string;
  /** A statement that adds one to a fence's number, and fails unless the fence is open and has the number `seq`. */
  raiseFence(hub: string, id: string, seq: number): string;
  /** What follows an INSERT to make it overwrite these columns; with none, to make it leave the row alone. */
  onConflict(table: AnyTable, columns: readonly string[]): string;
  /** What follows FROM to give the rows with these ids, each of which must be named once. */
  rowsById(table: string, hub: string, ids: string[]): string;
  /** Each row holds the matched columns and then the assigned ones. */
  updateRows(table: string, matched: string[], assigned: string[], rows: string[][]): string;
  deleteRows(table: string, matched: string[], rows: string[][]): string;
}

export interface Engine {
  readonly dialect: Dialect;
  /** No other process can have the database open. */
  readonly isExclusive: boolean;
  query(sql: string): Promise<Result>;
  openSession(timeoutMs: number): Promise<Session>;
  /** Ends the connection that last wrote under this name, and takes its place. */
  openWriter(name: string): Promise<Writer>;
  /** Ends a writer's connection, so that a paused process cannot sit on its locks. */
  evictWriter(name: string): Promise<void>;
  close(): Promise<void>;
}

/** `refused` is the database's answer to these statements, and would be again. `passing` is worth another try. */
export type Fault = 'duplicate' | 'refused' | 'passing';

/** Takes the place of TypeORM's error, which holds the whole query and so users' data. */
export class DatabaseError extends GranaryError {
  readonly #fault: Fault;

  constructor(cause: unknown, fault: Fault) {
    super('GRANARY_UNAVAILABLE', `The database failed: ${messageOf(cause).slice(0, 300)}`);
    this.#fault = fault;
  }

  get fault(): Fault {
    return this.#fault;
  }
}

export function hexLiteral(cell: string | Buffer): string {
  const bytes = typeof cell === 'string' ? Buffer.from(cell) : cell;
  // Cells may come from another process's JSON, and the `toString` of an array would put its text into the SQL.
  if (!Buffer.isBuffer(bytes)) throw new DatabaseError(`${quote(cell)} is not text, a number or bytes`, 'refused');
  return `X'${bytes.toString('hex')}'`;
}
