import { Chore, type Clock, isMemoryShort } from '@granary/core';
import type { Activation } from '../activation/activation';
import type { Host } from './host';

const LONGEST_INTERVAL_MS = 1000;
const SCANS_PER_IDLE_TIMEOUT = 10;
const EVICTED_SHARE = 0.25;

/** Takes activations out of memory when they have been idle for long enough, or when memory runs short. */
export function createCollector(hosts: ReadonlyMap<string, Host>, clock: Clock, idleTimeoutMs: number): Chore {
  const scanIntervalMs = idleTimeoutMs / SCANS_PER_IDLE_TIMEOUT;
  let scannedAt = clock.now();

  function unusedActivations(): Activation[] {
    return [...hosts.values()].flatMap((host) => [...host.activations()].filter(({ isUnused }) => isUnused));
  }

  return new Chore('Idle collection', Math.min(scanIntervalMs, LONGEST_INTERVAL_MS), () => {
    const now = clock.now();
    if (isMemoryShort()) {
      const oldestFirst = unusedActivations().sort((a, b) => a.lastUsedAt - b.lastUsedAt);
      const evicted = oldestFirst.slice(0, Math.ceil(oldestFirst.length * EVICTED_SHARE));
      for (const activation of evicted) void activation.deactivate('memory');
    }
    if (now - scannedAt < scanIntervalMs) return;
    scannedAt = now;
    for (const activation of unusedActivations()) {
      if (now - activation.lastUsedAt >= idleTimeoutMs) void activation.deactivate('idle');
    }
  });
}
