import { randomUUID } from 'node:crypto';
import { toStatements } from '../commit/batch';
import { type Database, Sql } from '../database';
import type { Session } from '../engines/engine';
import type { Change } from '../schema/table';
import * as tables from '../schema/tables';
import type { HubRow, MemberRow, MemberStatus, MethodRow, PartitionRow, TypeRow } from '../schema/tables';

// A process that was paused for less than this can still learn what became of its last commit.
const FENCE_RETENTION_MS = 7 * 24 * 3600_000;

const { fences, hubs, members, methods, partitions, types } = tables;
const setOwner = partitions.updateWhere(['type', 'part', 'owner'], ['owner']);
const setMapVersion = hubs.updateWhere([], ['mapVersion']);

export interface Roster extends HubRow {
  readonly members: MemberRow[];
  /** The database's time when it was read. */
  readonly now: number;
}

export interface Catalog {
  readonly types: TypeRow[];
  readonly methods: MethodRow[];
  readonly partitions: PartitionRow[];
}

/** Members, their fences, and who owns what. */
export class ClusterStore {
  constructor(private readonly database: Database) {}

  async createHub(): Promise<void> {
    await this.apply(hubs.ensure({ identity: randomUUID(), mapVersion: '' }));
  }

  async readRoster(): Promise<Roster> {
    const { sql, hub, now } = this.database;
    const { records } = await this.database.engine.query(
      sql`SELECT ${new Sql(`${hubs.selectList}, ${members.selectList}`)}, ${now} AS now
        FROM granary_hubs h LEFT JOIN granary_members m ON m.hub = h.hub WHERE h.hub = ${hub} ORDER BY id`.text,
    );
    const { identity, mapVersion } = hubs.decode({ ...records[0] });
    const rows = records.filter(({ id }) => id !== null).map((raw) => members.decode(raw));
    return { identity, mapVersion, members: rows, now: Number(records[0]?.now) };
  }

  async readCatalog(): Promise<Catalog> {
    const { database } = this;
    const [typeRows, methodRows, partitionRows] = await Promise.all([
      database.find(types),
      database.find(methods),
      database.find(partitions),
    ]);
    return { types: typeRows, methods: methodRows, partitions: partitionRows };
  }

  async addMember({ id, node, hosts }: Pick<MemberRow, 'id' | 'node' | 'hosts'>, leaseMs: number): Promise<void> {
    const { sql, hub, now } = this.database;
    await this.apply(fences.insert({ id, closedAt: 0, seq: 0 }));
    await this.database.execute(sql`INSERT INTO granary_members (hub, id, node, status, hosts, joined_at, expires_at)
      VALUES (${[hub, id, node, 'joining', hosts]}, ${now}, ${now} + ${leaseMs})`);
  }

  /** Tells whether the member is still one. */
  async renew(id: string, status: MemberStatus, leaseMs: number, session: Session): Promise<boolean> {
    const { sql, now } = this.database;
    const renewal = sql`UPDATE granary_members SET expires_at = ${now} + ${leaseMs}, status = ${status}
      WHERE ${this.isRow(id)} AND status <> ${'dead'}`;
    return (await this.database.execute(renewal, session)) === 1;
  }

  /**
   * Removes a member, which frees its partitions. Each step stands alone and can be repeated, so that any silo can
   * finish what a paused or killed one began. Tells whether the member is gone.
   */
  async removeMember(id: string, when: 'if-expired' | 'now'): Promise<boolean> {
    const { database } = this;
    const { sql, now, hub } = database;
    const isDue = when === 'now' ? sql`1` : sql`(status = ${'dead'} OR expires_at < ${now})`;
    const declaration = sql`UPDATE granary_members SET status = ${'dead'} WHERE ${this.isRow(id)} AND ${isDue}`;
    if ((await database.execute(declaration)) === 0 && when !== 'now') return false;
    await database.engine.evictWriter(id);
    await database.execute(sql`UPDATE granary_fences SET closed_at = ${now} WHERE ${this.isRow(id)}`);
    await database.execute(sql`DELETE FROM granary_members WHERE ${this.isRow(id)}`);
    const old = await database.find(fences, sql`closed_at BETWEEN 1 AND ${now} - ${FENCE_RETENTION_MS} LIMIT 100`);
    if (old.length > 0) {
      await database.execute(
        sql`DELETE FROM granary_fences WHERE hub = ${hub} AND id IN (${old.map((row) => row.id)})`,
      );
    }
    return true;
  }

  /** Changes that make a type known. Methods are only ever added, since old and new builds run side by side. */
  declareType({ type, kind }: TypeRow, methodNames: readonly string[], partitionCount: number): Change[] {
    return [
      types.put({ type, kind }),
      ...methodNames.map((method) => methods.ensure({ type, method })),
      ...Array.from({ length: partitionCount }, (_, part) => partitions.ensure({ type, part, owner: '' })),
    ];
  }

  /** Has no effect unless the partition still has the owner that the row names. */
  movePartition(row: PartitionRow, owner: string): Change {
    return setOwner(row, { owner });
  }

  /** Goes with every change to types or partitions. */
  newMapVersion(): Change {
    return setMapVersion({}, { mapVersion: randomUUID() });
  }

  private isRow(id: string): Sql {
    return this.database.sql`hub = ${this.database.hub} AND id = ${id}`;
  }

  private async apply(change: Change): Promise<void> {
    await this.database.execute(new Sql(toStatements([change], this.database).join()));
  }
}
