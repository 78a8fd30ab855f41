import { Batcher, groupBy, type HubClock, monotonicClock } from '@granary/core';
import type { Catalog, ClusterStore, Roster } from '@granary/store';
import type { MapData, TypeEntry, TypeKind } from './hub-map';

export interface Reading {
  readonly roster: Roster;
  readonly map: MapData;
}

/** Reads the map from the database: one small query, unless its version has changed. */
export class MapReader {
  private readonly reads = new Batcher<void, Reading>(() => this.readNow());
  private version?: string;
  private types: TypeEntry[] = [];

  constructor(
    private readonly store: ClusterStore,
    private readonly clock: HubClock,
  ) {}

  /** The reading is made after this call. */
  read(): Promise<Reading> {
    return this.reads.add();
  }

  private async readNow(): Promise<Reading> {
    let roster = await this.readRoster();
    if (roster.mapVersion !== this.version) {
      this.types = toEntries(await this.store.readCatalog());
      this.version = roster.mapVersion;
      // Members must be read after partitions. Only then does an owner that is no member prove to be dead, not new.
      roster = await this.readRoster();
    }
    const members = roster.members.map(({ id, node, status, hosts }) => ({
      id,
      node,
      status,
      hosts: hosts.split(' '),
    }));
    const fingerprint = [this.version, ...members.map(({ id, status }) => id + status)].join();
    return { roster, map: { fingerprint, types: this.types, members } };
  }

  private async readRoster(): Promise<Roster> {
    const askedAt = monotonicClock.now();
    const roster = await this.store.readRoster();
    this.clock.synchronize(roster.now, askedAt);
    return roster;
  }
}

function toEntries({ types, methods, partitions }: Catalog): TypeEntry[] {
  const methodsByType = groupBy(methods, ({ type }) => type);
  const partitionsByType = groupBy(partitions, ({ type }) => type);
  return types.map(({ type, kind }) => ({
    type,
    kind: kind as TypeKind,
    methods: (methodsByType.get(type) ?? []).map(({ method }) => method),
    owners: (partitionsByType.get(type) ?? []).sort((a, b) => a.part - b.part).map(({ owner }) => owner),
  }));
}
