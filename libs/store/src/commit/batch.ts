import type { Database } from '../database';
import type { Change, Operation } from '../schema/table';
import { inRounds } from './rounds';

const STATEMENT_ROWS = 1000;
const STATEMENT_CHARACTERS = 512 * 1024;

/** Turns changes into few multi-row statements that have the effect of running them one by one. */
export function toStatements(changes: Iterable<Change>, database: Database): string[] {
  return inRounds(changes)
    .flatMap((round) => [...round].sort(([a], [b]) => a.rank - b.rank))
    .flatMap(([operation, rows]) =>
      [...inStatementSizes(rows.values(), database)].map((literals) => render(operation, literals, database)),
    );
}

function* inStatementSizes(changes: Iterable<Change>, { dialect, hub }: Database): Generator<string[][]> {
  const hubLiteral = dialect.literal(hub);
  let rows: string[][] = [];
  let characters = 0;
  for (const { operation, row, values } of changes) {
    const literals = [hubLiteral];
    for (const column of operation.columns) literals.push(dialect.literal(row[column] as never));
    for (const column of operation.assigned) literals.push(dialect.literal(values![column] as never));
    for (const literal of literals) characters += literal.length;
    rows.push(literals);
    if (rows.length < STATEMENT_ROWS && characters < STATEMENT_CHARACTERS) continue;
    yield rows;
    rows = [];
    characters = 0;
  }
  if (rows.length > 0) yield rows;
}

function render({ table, kind, columns, assigned }: Operation, rows: string[][], { dialect }: Database): string {
  const named = (properties: readonly string[]): string[] => properties.map((property) => table.column(property));
  const names = ['hub', ...named(columns)];
  if (kind === 'delete' || kind === 'deleteWhere') return dialect.deleteRows(table.name, names, rows);
  if (kind === 'updateWhere') return dialect.updateRows(table.name, names, named(assigned), rows);
  const insert = `INSERT INTO ${table.name} (${names.join()}) VALUES (${rows.map((row) => row.join()).join('),(')})`;
  if (kind === 'insert') return insert;
  const overwritten = kind === 'put' ? columns.filter((column) => !table.key.includes(column)) : [];
  return `${insert} ${dialect.onConflict(table, named(overwritten))}`;
}
