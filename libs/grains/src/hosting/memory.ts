import { getHeapStatistics } from 'node:v8';

// From 80% on, V8 ends a process that spends most of its time collecting garbage.
const PRESSURE_SHARE = 0.7;
const OLD_SPACE_FLAG = /--max[-_]old[-_]space[-_]size=(\d+)/g;

export function isMemoryShort(): boolean {
  const heap = getHeapStatistics();
  return heap.used_heap_size > Math.min(heap.heap_size_limit, oldSpaceBytes()) * PRESSURE_SHARE;
}

/** The heap's own limit counts the young generation too, so a small heap is full long before it. */
function oldSpaceBytes(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  return Number([...flags.matchAll(OLD_SPACE_FLAG)].at(-1)?.[1]) * 2 ** 20 || Infinity;
}
