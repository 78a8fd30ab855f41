import { AsyncResource } from 'node:async_hooks';

const atLoadTime = new AsyncResource('Granary');

/** Runs users' code where no AsyncLocalStorage of a caller, or of an earlier turn, can be seen. */
export function inBlankContext<T>(work: () => T): T {
  // The inner resource takes whatever the work sets with `enterWith`, so the shared one stays blank.
  return atLoadTime.runInAsyncScope(() => new AsyncResource('Granary').runInAsyncScope(work));
}
