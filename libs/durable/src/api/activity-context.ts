/** An activity's second argument. An activity runs at least once, so its effects must bear repeating. */
export interface ActivityContext {
  /** The same for every attempt at this step, and different for every other step. Give it to the payment provider. */
  readonly idempotencyKey: string;
  /** From 1. Only failures count: work that is sent again after a crash has the same number. */
  readonly attempt: number;
  /** Aborts at the timeout, when the instance ends, and when the process gives up waiting for it at a stop. */
  readonly signal: AbortSignal;
  readonly name: string;
  readonly instanceId: string;
}
