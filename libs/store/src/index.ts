export { CommitPipeline, isDuplicate, type WriteSequence } from './commit/commit-pipeline';
export { Database, type DatabaseOptions, Sql, SQLITE_SCHEME } from './database';
export { DUE_HORIZON_MS, DueLoader } from './due-loader';
export type { Session } from './engines/engine';
export type { Change } from './schema/table';
export {
  inbox,
  type InboxRow,
  type MemberRow,
  type MemberStatus,
  messageIds,
  type ReminderRow,
  reminders,
  states,
  type StoredValue,
} from './schema/tables';
export { type Catalog, ClusterStore, type Roster } from './stores/cluster-store';
export { InboxStore } from './stores/inbox-store';
export { type ReminderKey, type ReminderProgress, ReminderStore } from './stores/reminder-store';
export { StateStore } from './stores/state-store';
export { bytesInPieces, discardValue, loadValue, storeValue } from './stores/value-store';
