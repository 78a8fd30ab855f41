export interface Limits {
  /** The size of the arguments of a call, a result, an error or a state. */
  readonly maxValueBytes: number;
  readonly maxValueDepth: number;
  /** Calls that wait for one activation or one worker pool. */
  readonly maxQueuedCalls: number;
  /** What one process's unfinished calls, signals and starts may hold before it refuses those from outside. */
  readonly maxPendingBytes: number;
  readonly turnTimeoutMs: number;
  readonly maxHistoryEvents: number;
  readonly maxHistoryBytes: number;
  /** How often an activity is sent again because the process that had it is gone. */
  readonly maxRedeliveries: number;
}

export const DEFAULT_LIMITS: Limits = {
  maxValueBytes: 16 * 1024 * 1024,
  maxValueDepth: 200,
  maxQueuedCalls: 10_000,
  maxPendingBytes: 64 * 1024 * 1024,
  turnTimeoutMs: 5 * 60_000,
  maxHistoryEvents: 500_000,
  maxHistoryBytes: 256 * 1024 * 1024,
  maxRedeliveries: 10,
};
