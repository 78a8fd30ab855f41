import { getHeapStatistics } from 'node:v8';
import { Chore, type Clock } from '@granary/core';
import type { Activation } from '../activation/activation';
import type { Host } from './host';

const LONGEST_INTERVAL_MS = 1000;
const SCANS_PER_IDLE_TIMEOUT = 10;
// The limit counts the young generation, which never fills, so the heap is full well below it.
const PRESSURE_SHARE = 0.75;
const EVICTED_SHARE = 0.25;

/** Takes activations out of memory when they have been idle for long enough, or when memory runs short. */
export function createCollector(hosts: ReadonlyMap<string, Host>, clock: Clock, idleTimeoutMs: number): Chore {
  const scanIntervalMs = idleTimeoutMs / SCANS_PER_IDLE_TIMEOUT;
  let scannedAt = clock.now();

  function idleActivations(): Activation[] {
    return [...hosts.values()].flatMap((host) => [...host.activations()].filter(({ isIdle }) => isIdle));
  }

  return new Chore('Idle collection', Math.min(scanIntervalMs, LONGEST_INTERVAL_MS), () => {
    const now = clock.now();
    if (isMemoryShort()) {
      const oldestFirst = idleActivations().sort((a, b) => a.lastUsedAt - b.lastUsedAt);
      const evicted = oldestFirst.slice(0, Math.ceil(oldestFirst.length * EVICTED_SHARE));
      for (const activation of evicted) void activation.deactivate('memory');
    }
    if (now - scannedAt < scanIntervalMs) return;
    scannedAt = now;
    for (const activation of idleActivations()) {
      if (now - activation.lastUsedAt >= idleTimeoutMs) void activation.deactivate('idle');
    }
  });
}

function isMemoryShort(): boolean {
  const heap = getHeapStatistics();
  return heap.used_heap_size > heap.heap_size_limit * PRESSURE_SHARE;
}
