import { inBlankContext } from './blank-context';

let waiting: (() => void)[] = [];

/**
 * As `setImmediate`, for work that belongs to no one caller. All that is asked for in one turn of the event loop
 * shares an immediate, so the work must not throw.
 */
export function soon(work: () => void): void {
  if (waiting.push(work) === 1) inBlankContext(() => setImmediate(runWaiting));
}

function runWaiting(): void {
  const works = waiting;
  waiting = [];
  for (const work of works) work();
}
