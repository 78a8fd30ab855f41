import { setImmediate as nextLoopTurn } from 'node:timers/promises';
import { ignore, monotonicClock } from '@granary/core';

const SLICE_MS = 20;

let last: Promise<unknown> = Promise.resolve();
let sliceEndsAt = 0;

/** After downtime all reminders are due together. Their arithmetic takes turns, so that the heartbeat gets its own. */
export function paced<T>(work: () => T): Promise<T> {
  const result = last.then(async () => {
    if (monotonicClock.now() >= sliceEndsAt) {
      await nextLoopTurn();
      sliceEndsAt = monotonicClock.now() + SLICE_MS;
    }
    return work();
  });
  last = result.catch(ignore);
  return result;
}
