import { Chore, type Clock, type Expiring, TimerWheel } from '@granary/core';
import { type Database, Sql } from './database';

const SWEEP_INTERVAL_MS = 1000;
const PAGE_ROWS = 2000;
const PAGES_PER_SWEEP = 25;
const MAX_HELD = 100_000;
const RESOLUTION_MS = 5;
const MAX_SWEEPS_WITHOUT_THE_PAST = 4;

/** What is due further ahead than this stays in the database, and needs no wake-up. */
export const DUE_HORIZON_MS = 2 * SWEEP_INTERVAL_MS;

interface DueRow {
  readonly id: string | number;
  readonly dueAt: number;
}

export interface DueSource<Row extends DueRow, Target> {
  readonly table: { name: string; column(property: string): string; decode(raw: Record<string, unknown>): Row };
  /** Columns of the row `r`, beside `id` and `dueAt`, that say what it is for. */
  readonly columns: string[];
  /** The partitioned type that the row `r` belongs to. */
  readonly type: Sql;
  /** The member whose partitions to read, while there is one. */
  owner(): string | undefined;
  targetOf(row: Row): Target;
  identify(target: Target): string;
  /** A hint that something may be due for the target. It may come again, and for nothing. */
  fire(target: Target): void;
  /** It is still working through what has been fired, which a sweep would only find again. */
  isBehind?(): boolean;
}

/**
 * Keeps alarms for the near future of a table. Wake-ups set them quickly, and a standing sweep of the index by
 * due time finds what a lost wake-up or a dead silo left.
 */
export class DueLoader<Row extends DueRow, Target> {
  private readonly held = new Set<string>();
  private readonly wheel: TimerWheel;
  private readonly sweeps: Chore;
  /** Where a sweep that ran out of room goes on, so that no backlog hides what lies behind it. */
  private cursor?: DueRow;
  private skipsLeft = MAX_SWEEPS_WITHOUT_THE_PAST;

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly source: DueSource<Row, Target>,
  ) {
    this.wheel = new TimerWheel(clock, RESOLUTION_MS);
    this.sweeps = new Chore(`The sweep of ${source.table.name}`, SWEEP_INTERVAL_MS, () => this.sweep());
  }

  private get horizonMs(): number {
    return this.clock.stopsWhenDue ? 0 : DUE_HORIZON_MS;
  }

  start(): void {
    this.sweeps.start();
  }

  stop(): Promise<void> {
    return this.sweeps.stop();
  }

  /** It does not skip the past, where all that is overdue in a new partition lies. */
  sweepSoon(): void {
    this.skipsLeft = 0;
    this.sweeps.runSoon();
  }

  expect(target: Target, dueAt: number): void {
    const delayMs = dueAt - this.clock.now();
    if (delayMs <= 0) return this.source.fire(target);
    const name = `${dueAt} ${this.source.identify(target)}`;
    if (delayMs > this.horizonMs || this.held.has(name) || this.held.size >= MAX_HELD) return;
    this.held.add(name);
    const alarm: Expiring = {
      expire: () => {
        this.held.delete(name);
        this.source.fire(target);
      },
    };
    this.wheel.add(alarm, dueAt);
  }

  private async sweep(): Promise<void> {
    const owner = this.source.owner();
    if (!owner) return;
    const now = Math.floor(this.clock.now());
    const horizon = now + this.horizonMs;
    if (!this.cursor && this.maySkipThePast()) this.cursor = { dueAt: now, id: '' };
    for (let page = 0; page < PAGES_PER_SWEEP; page++) {
      const rows = await this.database.select(this.source.table, this.nextPage(owner, horizon));
      for (const row of rows) this.expect(this.source.targetOf(row), row.dueAt);
      this.cursor = rows[PAGE_ROWS - 1];
      if (!this.cursor) return;
    }
  }

  private maySkipThePast(): boolean {
    const skips = this.skipsLeft > 0 && this.source.isBehind?.() === true;
    this.skipsLeft = skips ? this.skipsLeft - 1 : MAX_SWEEPS_WITHOUT_THE_PAST;
    return skips;
  }

  private nextPage(owner: string, horizon: number): Sql {
    const { sql, hub, dialect } = this.database;
    const { table, columns, type } = this.source;
    const { dueAt, id } = this.cursor ?? { dueAt: Number.MIN_SAFE_INTEGER, id: '' };
    const selected = [
      'r.id',
      'r.due_at AS dueAt',
      ...columns.map((column) => `r.${table.column(column)} AS \`${column}\``),
    ].join();
    const from = `${table.name} r ${dialect.useIndex(`${table.name}_by_due_at`)} ${dialect.orderedJoin}`;
    return sql`SELECT ${new Sql(`${selected} FROM ${from}`)} granary_partitions p
      ON p.hub = r.hub AND p.type = ${type} AND p.part = r.part
      WHERE r.hub = ${hub} AND p.owner = ${owner} AND r.due_at BETWEEN ${dueAt} AND ${horizon}
        AND (r.due_at > ${dueAt} OR (r.due_at = ${dueAt} AND r.id > ${id}))
      ORDER BY r.due_at, r.id LIMIT ${PAGE_ROWS}`;
  }
}
