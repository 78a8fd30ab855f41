import { randomUUID } from 'node:crypto';
import { GranaryError } from '@granary/core';
import type { Database } from '../database';
import type { Change } from '../schema/table';
import { pieces, type StoredValue } from '../schema/tables';

// Keeps a page of rows small, whatever they hold.
const INLINE_CHARACTERS = 32 * 1024;
const PIECE_BYTES = 512 * 1024;
// No JSON text begins with it.
export const REFERENCE_MARK = '@';

/** Gives what a row holds in place of the text. A large text goes into pieces, which are added to the changes. */
export function storeValue(text: string, changes: Change[]): StoredValue {
  if (text.length <= INLINE_CHARACTERS) return text;
  const id = randomUUID();
  const bytes = Buffer.from(text);
  const count = Math.ceil(bytes.length / PIECE_BYTES);
  for (let number = 0; number < count; number++) {
    changes.push(pieces.put({ id, number, data: bytes.subarray(number * PIECE_BYTES, (number + 1) * PIECE_BYTES) }));
  }
  return `${REFERENCE_MARK}${id} ${count}`;
}

/** Goes with every change that deletes or overwrites a stored value. */
export function discardValue(stored: StoredValue | null | undefined, changes: Change[]): void {
  if (!isInPieces(stored)) return;
  const { id, count } = parseReference(stored);
  for (let number = 0; number < count; number++) changes.push(pieces.delete({ id, number }));
}

function isInPieces(stored: StoredValue | null | undefined): stored is `@${string}` {
  return stored?.[0] === REFERENCE_MARK;
}

export function bytesInPieces(stored: StoredValue | null): number {
  return isInPieces(stored) ? parseReference(stored).count * PIECE_BYTES : 0;
}

export async function loadValue(stored: StoredValue, database: Database): Promise<string> {
  if (!isInPieces(stored)) return stored;
  const { id, count } = parseReference(stored);
  const rows = await database.find(pieces, database.sql`id = ${id} ORDER BY number`);
  if (rows.length === count) return Buffer.concat(rows.map(({ data }) => data)).toString();
  throw new GranaryError('GRANARY_UNAVAILABLE', 'A large value was replaced or removed while it was being read.');
}

function parseReference(stored: StoredValue): { id: string; count: number } {
  const [id = '', count] = stored.slice(REFERENCE_MARK.length).split(' ');
  return { id, count: Number(count) };
}
