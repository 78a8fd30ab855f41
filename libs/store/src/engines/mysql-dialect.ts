import { type Dialect, hexLiteral } from './engine';

// Text without these reads the same under every sql_mode and character set.
const NEEDS_HEX = /[^\x20-\x26\x28-\x5b\x5d-\x7e]/;

export const mysqlDialect: Dialect = {
  now: "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000)",
  orderedJoin: 'STRAIGHT_JOIN',
  readUncommitted: 'SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED;',

  literal(cell) {
    if (cell === null || typeof cell === 'number') return String(cell);
    return typeof cell === 'string' && !NEEDS_HEX.test(cell) ? `_binary'${cell}'` : hexLiteral(cell);
  },

  useIndex: (name) => `FORCE INDEX (${name})`,

  // An UPDATE of a row that is gone would not fail. Here the first of the two rows then makes a closed fence, and the
  // second meets it. `~0` is the largest integer, so the sum overflows, and an error ends a string of statements.
  raiseFence: (hub, id, seq) =>
    `INSERT INTO granary_fences (hub, id, closed_at, seq) VALUES (${hub},${id},1,${seq}),(${hub},${id},1,${seq + 1}) ` +
    `ON DUPLICATE KEY UPDATE seq = IF(closed_at = 0 AND seq = VALUES(seq), ${seq + 1}, seq + 1 + ~0)`,

  onConflict(table, columns) {
    if (columns.length === 0) return 'ON DUPLICATE KEY UPDATE hub = hub';
    const version = table.version && table.column(table.version);
    const value = (column: string): string =>
      version ? `IF(${version} = VALUES(${version}), ${column}, VALUES(${column}))` : `VALUES(${column})`;
    // Each assignment sees the ones before it, so the version comes last.
    const ordered = columns.toSorted((a, b) => Number(a === version) - Number(b === version));
    return `ON DUPLICATE KEY UPDATE ${ordered.map((column) => `${column} = ${value(column)}`).join()}`;
  },

  // For `IN (…)` the server plans a range for each id, which takes as long as reading the rows.
  rowsById: (table, hub, ids) =>
    `${joinedByKey(
      table,
      ['id'],
      ids.map((id) => [id]),
    )} AND t.hub = ${hub}`,

  updateRows(table, matched, assigned, rows) {
    const assignments = assigned.map((column, index) => `t.${column} = v.c${matched.length + index}`);
    return `UPDATE ${joinedByKey(table, matched, rows)} SET ${assignments.join()}`;
  },

  deleteRows: (table, matched, rows) => `DELETE t FROM ${joinedByKey(table, matched, rows)}`,
};

/** With `IN (…)`, a small table is scanned, and the scan waits for other silos' uncommitted rows. */
function joinedByKey(table: string, matched: string[], rows: string[][]): string {
  const condition = matched.map((column, index) => `t.${column} = v.c${index}`).join(' AND ');
  return `${tableOf(rows)} v STRAIGHT_JOIN ${table} t FORCE INDEX (PRIMARY) ON ${condition}`;
}

/** Its columns are c0, c1 and so on. */
export function tableOf([first = [], ...rest]: string[][]): string {
  const named = first.map((literal, index) => `${literal} AS c${index}`);
  // MySQL wants the word ROW, and MariaDB, which refuses it, skips a comment for this version.
  const others = rest.map((row) => `/*!80019 ROW*/(${row.join()})`);
  return `(SELECT ${named.join()}${rest.length > 0 ? ` UNION ALL VALUES ${others.join()}` : ''})`;
}
