import { type GrainId, grainPath } from '@granary/core';
import type { Database } from '../database';
import { type StateRow, states } from '../schema/tables';
import { batchedLookup, isOneOf } from './lookup';

export class StateStore {
  readonly find: (grain: GrainId) => Promise<StateRow | undefined>;

  constructor(database: Database) {
    this.find = batchedLookup(grainPath, (grains: GrainId[]) => database.find(states, isOneOf(grains, database)));
  }
}
