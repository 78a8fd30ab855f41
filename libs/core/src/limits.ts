export interface Limits {
  /** The size of the arguments of a call, a result, an error or a state. */
  readonly maxValueBytes: number;
  readonly maxValueDepth: number;
  /** Calls that wait for one activation or one worker pool. */
  readonly maxQueuedCalls: number;
  readonly turnTimeoutMs: number;
}

export const DEFAULT_LIMITS: Limits = {
  maxValueBytes: 16 * 1024 * 1024,
  maxValueDepth: 200,
  maxQueuedCalls: 10_000,
  turnTimeoutMs: 5 * 60_000,
};
