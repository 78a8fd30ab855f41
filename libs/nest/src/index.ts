export { type DueTime, type Duration, GranaryError, type GranaryErrorCode, isGranaryError } from '@granary/core';
export {
  type CronSchedule,
  type DeactivationReason,
  type DeepReadonly,
  type FailedSignal,
  type FailedSignalFilter,
  FailedSignals,
  type GrainClass,
  GrainContext,
  type GrainReference,
  Grains,
  type GrainState,
  type GrainTimer,
  type IntervalSchedule,
  type OnActivate,
  type OnDeactivate,
  type OneWayReference,
  type Remindable,
  type Reminder,
  type ReminderSchedule,
  type SignalOptions,
  type TickStatus,
  type TimerOptions,
} from '@granary/grains';
export { type ReminderAddress, type ReminderFilter, Reminders } from '@granary/reminders';
export { encodeToken } from '@granary/transport';
export {
  Grain,
  GrainMethod,
  type GrainMethodOptions,
  type GrainOptions,
  InjectState,
  StatelessWorker,
  type StatelessWorkerOptions,
  type StateOptions,
} from './decorators';
export { GranaryHealth } from './granary.health';
export { GranaryModule } from './granary.module';
export type { GranaryOptions } from './options';
