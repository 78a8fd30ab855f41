import { getHeapStatistics } from 'node:v8';
import { Declined } from '../errors';

// From 80% on, V8 ends a process that spends most of its time collecting garbage.
const PRESSURE_SHARE = 0.7;
const OLD_SPACE_FLAG = /--max[-_]old[-_]space[-_]size=(\d+)/g;
const PRESSURE_BYTES = Math.min(getHeapStatistics().heap_size_limit, oldSpaceBytes()) * PRESSURE_SHARE;

export const LARGE_VALUE_CHARACTERS = 32 * 1024;

export function isMemoryShort(): boolean {
  return getHeapStatistics().used_heap_size > PRESSURE_BYTES;
}

export function hasMemoryFor(text: string): boolean {
  return text.length <= LARGE_VALUE_CHARACTERS || !isMemoryShort();
}

/** For a stored value, which can be read again once eviction has made room. */
export function requireMemoryFor(text: string): void {
  if (!hasMemoryFor(text)) throw new Declined('its silo is short of memory');
}

/** The heap's own limit counts the young generation too, so a small heap is full long before it. */
function oldSpaceBytes(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  return Number([...flags.matchAll(OLD_SPACE_FLAG)].at(-1)?.[1]) * 2 ** 20 || Infinity;
}
