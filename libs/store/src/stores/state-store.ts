import { type GrainId, grainPath } from '@granary/core';
import type { Database } from '../database';
import { type StateRow, states } from '../schema/tables';
import { batchedLookup, isOneOf } from './lookup';

export class StateStore {
  readonly find: (grain: GrainId) => Promise<StateRow | undefined>;

  constructor(private readonly database: Database) {
    this.find = batchedLookup(grainPath, (grains: GrainId[]) => database.find(states, isOneOf(grains, database)));
  }

  /** The grains that have a state, in the order of type and key. */
  list(filter: { type?: string; from?: number; to?: number; after?: GrainId }, limit: number): Promise<StateRow[]> {
    const { sql } = this.database;
    const { type, from = 0, to = Number.MAX_SAFE_INTEGER, after } = filter;
    let condition = sql`value IS NOT NULL AND updated_at BETWEEN ${from} AND ${to}`;
    if (type !== undefined) condition = sql`${condition} AND type = ${type}`;
    if (after)
      condition = sql`${condition} AND (type > ${after.type} OR (type = ${after.type} AND \`key\` > ${after.key}))`;
    return this.database.find(states, sql`${condition} ORDER BY type, \`key\` LIMIT ${limit}`);
  }
}
