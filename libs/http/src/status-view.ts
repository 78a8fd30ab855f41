import type { InstanceStatus } from '@granary/durable';

/** Azure's client throws at a missing `input` or `output`. It reads `history`, while Azure's host sends `historyEvents`. */
export function statusView(status: InstanceStatus): object {
  return {
    ...status,
    input: status.input ?? null,
    customStatus: status.customStatus ?? null,
    output: status.output ?? null,
    createdTime: wholeSeconds(status.createdTime),
    lastUpdatedTime: wholeSeconds(status.lastUpdatedTime),
    historyEvents: status.history,
  };
}

function wholeSeconds(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, 'Z');
}
