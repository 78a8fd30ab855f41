import { Batcher, type GrainId, groupBy } from '@granary/core';
import { type Database, Sql } from '../database';
import type { Cell, Table } from '../schema/table';

export const KEYS_PER_QUERY = 500;

/** Makes a lookup by key, of which all that are wanted at one time share a query. */
export function batchedLookup<Key, Row extends Key>(
  identify: (key: Key) => string,
  find: (keys: Key[]) => Promise<Row[]>,
): (key: Key) => Promise<Row | undefined> {
  const batcher = new Batcher(
    async (keys: Key[]) => new Map((await find(keys)).map((row) => [identify(row), row])),
    KEYS_PER_QUERY,
  );
  return (key) => batcher.add(key).then((rows) => (rows.size > 0 ? rows.get(identify(key)) : undefined));
}

/** A `batchedLookup` in a table whose key is an id. */
export function lookupById<Row extends { [Column in keyof Row]: Cell } & { id: string }>(
  table: Table<Row, 'id'>,
  database: Database,
  read: 'select' | 'selectUncommitted' = 'select',
): (key: { id: string }) => Promise<Row | undefined> {
  const idOf = ({ id }: { id: string }): string => id;
  return batchedLookup(idOf, (keys) =>
    database[read](table, database.selection(table, database.sql`id IN (${keys.map(idOf)})`)),
  );
}

export function isOneOf(grains: GrainId[], database: Database): Sql {
  const byType = [...groupBy(grains, ({ type }) => type)];
  return database.anyOf(
    byType.map(([type, ids]) => database.sql`type = ${type} AND \`key\` IN (${ids.map(({ key }) => key)})`),
  );
}

/** A range, which an index serves and in which no character is a wildcard. No byte of UTF-8 is 0xFF. */
export function startsWith(column: string, prefix: string, { sql }: Database): Sql {
  const name = new Sql(`\`${column}\``);
  return sql`${name} >= ${prefix} AND ${name} < ${Buffer.concat([Buffer.from(prefix), Buffer.of(0xff)])}`;
}
