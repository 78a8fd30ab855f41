import { Batcher, groupBy } from '@granary/core';
import type { Database } from '../database';
import type { Change } from '../schema/table';
import { histories, type HistoryRow, type InstanceRow, instances, type InstanceStatus, types } from '../schema/tables';
import { type InstanceQuery, pageQuery } from './instance-query';
import { batchedLookup, lookupById } from './lookup';
import { discardValue, REFERENCE_MARK } from './value-store';

const HISTORY_PAGE_ROWS = 500;
const HISTORY_HEAD_ROWS = 16;
const HISTORIES_PER_QUERY = 100;

/** The due time of an instance that waits only for others. */
export const NOT_DUE = 2 ** 50;

export const FINAL_STATUSES: readonly InstanceStatus[] = ['Completed', 'Failed', 'Terminated', 'Canceled'];

export function isFinished({ status }: Pick<InstanceRow, 'status'>): boolean {
  return FINAL_STATUSES.includes(status);
}

/** The due time of a finished instance. It lets retention share the sweep's index, where each index costs every start. */
export function finishedAt(instant: number): number {
  return NOT_DUE + 1 + instant;
}

// Matching the run leaves an instance alone that has been rewound or replaced meanwhile.
const deleteInstance = instances.deleteWhere(['id', 'run']);
const deleteHistory = histories.deleteWhere(['run']);

export class InstanceStore {
  readonly find: (key: { id: string }) => Promise<InstanceRow | undefined>;
  /** A write to a row that an app's open transaction holds would keep the whole commit pipeline waiting. */
  readonly findUncommitted: (key: { id: string }) => Promise<InstanceRow | undefined>;
  /** For the check before each start. The server describes each column that is asked for, even with no row to give. */
  readonly findUncommittedBirth: (key: { id: string }) => Promise<Pick<InstanceRow, 'birth'> | undefined>;
  private readonly historyHeads = new Batcher(async (runs: string[]) => {
    const heads = this.database.sql`run IN (${runs}) AND seq < ${HISTORY_HEAD_ROWS} ORDER BY run, seq`;
    return groupBy(await this.database.find(histories, heads), ({ run }) => run);
  }, HISTORIES_PER_QUERY);

  constructor(readonly database: Database) {
    this.find = lookupById(instances, database);
    this.findUncommitted = lookupById(instances, database, 'selectUncommitted');
    this.findUncommittedBirth = batchedLookup(
      ({ id }: { id: string }) => id,
      (keys) => {
        const births = { name: instances.name, selectList: 'id, birth' };
        const query = database.selection(births, database.sql`id IN (${keys.map(({ id }) => id)})`);
        return database.selectUncommitted<Pick<InstanceRow, 'id' | 'birth'>>(instances, query);
      },
    );
  }

  /** By age, or by id if there is a prefix. */
  async list(query: InstanceQuery): Promise<InstanceRow[]> {
    const { database } = this;
    // An instance is only ever stored under a type that a silo has hosted.
    const ofTypes =
      query.types ?? (await database.find(types, database.sql`kind = ${'service'}`)).map(({ type }) => type);
    if (query.statuses.length === 0 || ofTypes.length === 0) return [];
    return database.select(instances, pageQuery({ ...query, types: ofTypes }, database));
  }

  finishedBefore(instant: number, limit: number): Promise<InstanceRow[]> {
    const { sql } = this.database;
    const range = sql`due_at BETWEEN ${finishedAt(0)} AND ${finishedAt(instant)} ORDER BY due_at LIMIT ${limit}`;
    return this.database.find(instances, range, 'granary_instances_by_due_at');
  }

  /** Most histories are short, and those that are wanted at one time share a query. */
  async *history(run: string, firstSeq = 0): AsyncGenerator<HistoryRow> {
    const { database } = this;
    if (firstSeq === 0) {
      const head = (await this.historyHeads.add(run)).get(run) ?? [];
      yield* head;
      if (head.length < HISTORY_HEAD_ROWS) return;
    }
    for (let next = firstSeq || HISTORY_HEAD_ROWS; ; next += HISTORY_PAGE_ROWS) {
      const page = database.sql`run = ${run} AND seq >= ${next} ORDER BY seq LIMIT ${HISTORY_PAGE_ROWS}`;
      const rows = await database.find(histories, page);
      yield* rows;
      if (rows.length < HISTORY_PAGE_ROWS) return;
    }
  }

  /** Changes that remove the instances, with all that they hold. */
  async removal(rows: readonly InstanceRow[]): Promise<Change[]> {
    const changes = await this.historyRemoval(rows.map(({ run }) => run));
    for (const row of rows) removeRow(row, changes);
    return changes;
  }

  /** The rows of a history, without the events that they hold themselves. */
  outline(run: string): Promise<HistoryRow[]> {
    const { sql, hub } = this.database;
    const events = sql`CASE WHEN substr(events, 1, 1) = ${REFERENCE_MARK} THEN events ELSE ${'[]'} END`;
    return this.database.select(
      histories,
      sql`SELECT run, seq, ${events} AS events FROM granary_histories WHERE hub = ${hub} AND run = ${run}`,
    );
  }

  async historyRemoval(runs: string[]): Promise<Change[]> {
    const { database } = this;
    const changes = runs.map((run) => deleteHistory({ run }));
    // With a range on `seq`, MySQL looks at the index. It would else go by statistics, and may read the hub's every history.
    const inPieces = database.sql`run IN (${runs}) AND seq >= 0 AND substr(events, 1, 1) = ${REFERENCE_MARK}`;
    for (const { events } of await database.find(histories, inPieces)) discardValue(events, changes);
    return changes;
  }
}

/** As `removal`, for an app's transaction. There, deleting a range would also lock the gap in which new histories go. */
export function removalByKeys(row: InstanceRow, outline: readonly HistoryRow[]): Change[] {
  const changes = outline.map((historyRow) => histories.delete(historyRow));
  for (const { events } of outline) discardValue(events, changes);
  removeRow(row, changes);
  return changes;
}

function removeRow(row: InstanceRow, changes: Change[]): void {
  changes.push(deleteInstance(row));
  for (const value of [row.input, row.output, row.customStatus]) discardValue(value, changes);
}
