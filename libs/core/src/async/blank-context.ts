import { AsyncResource } from 'node:async_hooks';

// Destroyed, it keeps its context, and `jest --detectOpenHandles` does not take it for an open handle.
const atLoadTime = new AsyncResource('Granary').emitDestroy();
let depth = 0;

// An object that inherits from the resource is cheaper than a new one. What the work sets with `enterWith` lands on
// that object, so the shared resource stays blank.
class BlankScope {}
Object.setPrototypeOf(BlankScope.prototype, atLoadTime);

/** Runs users' code, or work that callers share, where no AsyncLocalStorage of a caller, or of an earlier turn, can be seen. */
export function inBlankContext<T>(work: () => T): T;
export function inBlankContext<This, Argument, T>(
  work: (this: This, argument: Argument) => T,
  self: This,
  argument: Argument,
): T;
export function inBlankContext<T>(work: (argument: unknown) => T, self?: unknown, argument?: unknown): T {
  depth++;
  try {
    return (new BlankScope() as AsyncResource).runInAsyncScope(work, self, argument);
  } finally {
    depth--;
  }
}

/** Whether `inBlankContext` is on the stack, as it is below every turn, activity and orchestrator until it awaits. */
export function isUsersCodeRunning(): boolean {
  return depth > 0;
}
