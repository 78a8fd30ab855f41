export { CommitPipeline, isDuplicate, sizeOf, type WriteSequence } from './commit/commit-pipeline';
export { Database, type DatabaseOptions, Sql, SQLITE_SCHEME } from './database';
export { CallerTransaction, type OpenTransaction } from './caller-transaction';
export { DUE_HORIZON_MS, DueLoader } from './due-loader';
export type { Session } from './engines/engine';
export type { Change } from './schema/table';
export {
  histories,
  type HistoryRow,
  inbox,
  type InstanceRow,
  instances,
  type InstanceStatus,
  type StateRow,
  type InboxRow,
  type MemberRow,
  type MemberStatus,
  messageIds,
  type ReminderRow,
  reminders,
  states,
  type StoredValue,
  types,
} from './schema/tables';
export { type Catalog, ClusterStore, type Roster } from './stores/cluster-store';
export type { InstanceQuery } from './stores/instance-query';
export { FINAL_STATUSES, finishedAt, InstanceStore, isFinished, NOT_DUE, removalByKeys } from './stores/instance-store';
export { AHEAD_OF_ALL, InboxStore, SET_ASIDE } from './stores/inbox-store';
export { reminderId, type ReminderKey, reminderKeyOf } from './stores/reminder-id';
export { type ReminderProgress, type TickRow, type TickStamp, ReminderStore } from './stores/reminder-store';
export { StateStore } from './stores/state-store';
export { bytesInPieces, discardValue, loadValue, storeValue } from './stores/value-store';
export { WaitingWork } from './stores/waiting-work';
