import { type Dialect, hexLiteral } from './engine';

export const sqliteDialect: Dialect = {
  now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
  orderedJoin: 'CROSS JOIN',
  readUncommitted: '',

  literal: (cell) => (cell === null || typeof cell === 'number' ? String(cell) : hexLiteral(cell)),

  useIndex: (name) => `INDEXED BY ${name}`,

  // The column takes no NULL.
  raiseFence: (hub, id, seq) =>
    `UPDATE granary_fences SET seq = iif(closed_at = 0 AND seq = ${seq}, ${seq + 1}, NULL) WHERE hub = ${hub} AND id = ${id}`,

  onConflict(table, columns) {
    if (columns.length === 0) return 'ON CONFLICT DO NOTHING';
    const version = table.version && table.column(table.version);
    const assignments = columns.map((column) => `${column} = excluded.${column}`).join();
    return `ON CONFLICT DO UPDATE SET ${assignments}${version ? ` WHERE ${version} <> excluded.${version}` : ''}`;
  },

  rowsById: (table, hub, ids) => `${table} WHERE hub = ${hub} AND id IN (${ids.join()})`,

  updateRows: (table, matched, assigned, rows) =>
    rows
      .map((row) => {
        const assignments = equalities(assigned, row.slice(matched.length)).join();
        return `UPDATE ${table} SET ${assignments} WHERE ${equalities(matched, row).join(' AND ')}`;
      })
      .join(';'),

  deleteRows: (table, matched, rows) =>
    rows.map((row) => `DELETE FROM ${table} WHERE ${equalities(matched, row).join(' AND ')}`).join(';'),
};

function equalities(columns: string[], literals: string[]): string[] {
  return columns.map((column, index) => `${column} = ${literals[index]}`);
}
