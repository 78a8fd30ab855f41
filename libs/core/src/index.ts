export { Admission, overloaded } from './async/admission';
export { beforeDeadline, outcomeUnknown } from './async/before-deadline';
export { Batcher } from './async/batcher';
export { inBlankContext, isUsersCodeRunning } from './async/blank-context';
export { Chore } from './async/chore';
export { Deferred, forward, ignore, isPromiseLike, type Receiver, rejection, settlesWithin } from './async/deferred';
export { InFlight } from './async/in-flight';
export { hasMemoryFor, isMemoryShort, LARGE_VALUE_CHARACTERS, requireMemoryFor } from './async/memory';
export { pacer } from './async/pacer';
export { Precedence } from './async/precedence';
export { checked } from './checks';
export { getOrCreate, groupBy } from './collections';
export {
  Declined,
  GranaryError,
  type GranaryErrorCode,
  invalidArgument,
  isGranaryError,
  isOutage,
  messageOf,
  oneLine,
  quote,
} from './errors';
export { DEFAULT_LIMITS, type Limits } from './limits';
export { PassingMap } from './passing-map';
export { log } from './log';
export {
  describeGrain,
  digest,
  type GrainId,
  grainPath,
  HUB_NAME,
  parseKey,
  parseTypeName,
  keySchema,
  typeNameSchema,
} from './names';
export type { Sample } from './telemetry/meter';
export * from './telemetry/snapshot';
export { Span, type SpanOptions, under } from './telemetry/span';
export {
  CommitMeter,
  type OrchestratorStatistics,
  Statistics,
  type TypeStatistics,
  type WorkMeter,
} from './telemetry/statistics';
export { callersTrace, inTraceOf, isTracing, type Trace } from './telemetry/trace';
export { type Cancel, type Clock, lastReading, monotonicClock } from './time/clock';
export {
  type Due,
  type DueTime,
  dueTimeSchema,
  type Duration,
  durationOfAtLeast,
  durationSchema,
  formatDuration,
  instantOf,
} from './time/duration';
export { HubClock, type RunningCode } from './time/hub-clock';
export { deadlines, type Expiring, type Timeout, TimerWheel } from './time/timer-wheel';
export { ErrorCodec } from './values/error-codec';
export { type Describe, type Tagged, ValueCodec } from './values/value-codec';
