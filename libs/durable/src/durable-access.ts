import type { DurableRuntime } from './durable-runtime';

/** Gives Granary's other Nest modules the runtime, once it has started. It is not for users. */
export class DurableAccess {
  constructor(readonly runtime: () => Promise<DurableRuntime>) {}
}
