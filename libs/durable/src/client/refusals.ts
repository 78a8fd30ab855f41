import { GranaryError, quote } from '@granary/core';
import { type InstanceRow, isFinished } from '@granary/store';

export function instanceExists(row: InstanceRow): GranaryError {
  const remedy = isFinished(row) ? "'return' or 'replace'" : "'return'";
  return new GranaryError(
    'GRANARY_INSTANCE_EXISTS',
    `The instance ${quote(row.id)} exists and is ${row.status}. Use another id, or ifExists: ${remedy}.`,
  );
}

export function requireInstance<Row>(row: Row | null | undefined, id: string): Row {
  if (row) return row;
  throw new GranaryError('GRANARY_UNKNOWN_INSTANCE', `There is no instance ${quote(id)}.`);
}
