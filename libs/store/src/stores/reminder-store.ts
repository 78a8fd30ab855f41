import type { GrainId } from '@granary/core';
import { type Database, Sql } from '../database';
import type { Change } from '../schema/table';
import { type ReminderRow, reminders } from '../schema/tables';
import { lookupById, startsWith } from './lookup';
import { reminderId, reminderIdPrefix, type ReminderKey } from './reminder-id';

export type ReminderProgress = Pick<ReminderRow, 'scheduledAt' | 'dueAt' | 'failures' | 'lastError'>;
/** What a tick needs of its reminder's row. */
export type TickRow = Pick<ReminderRow, 'id' | 'etag' | 'definition' | 'scheduledAt' | 'dueAt'>;
/** A `TickRow`, without a definition that is too long to be held for each tick of a burst. */
export type TickStamp = Omit<TickRow, 'definition'> & { definition: string | null };

const SHORT_DEFINITION_BYTES = 1024;

// Matching the etag keeps the outcome of an old definition's tick away from its replacement.
const advance = reminders.updateWhere(['id', 'etag', 'scheduledAt'], ['scheduledAt', 'dueAt', 'failures', 'lastError']);
const finish = reminders.deleteWhere(['id', 'etag']);

export class ReminderStore {
  readonly find: (key: { id: string }) => Promise<ReminderRow | undefined>;
  /** On the monotonic clock: when this silo last changed a reminder from outside its grain. */
  editedAt = 0;

  constructor(private readonly database: Database) {
    this.find = lookupById(reminders, database);
  }

  stamps(ids: string[]): Promise<TickStamp[]> {
    const { sql, hub, dialect } = this.database;
    const rows = dialect.rowsById(
      reminders.name,
      dialect.literal(hub),
      ids.map((id) => dialect.literal(id)),
    );
    const query = sql`SELECT id, etag, scheduled_at AS scheduledAt, due_at AS dueAt,
        CASE WHEN length(definition) <= ${SHORT_DEFINITION_BYTES} THEN definition END AS definition
      FROM ${new Sql(rows)}`;
    return this.database.select(reminders, query);
  }

  /** In the order of type, key and name. */
  list({ type, key }: Partial<GrainId>, after: ReminderKey | undefined, limit: number): Promise<ReminderRow[]> {
    const { database } = this;
    const { sql } = database;
    let condition = sql`id > ${after ? reminderId(after) : ''}`;
    if (type !== undefined)
      condition = sql`${condition} AND ${startsWith('id', reminderIdPrefix(type, key), database)}`;
    else if (key !== undefined) condition = sql`${condition} AND \`key\` = ${key}`;
    return database.find(reminders, sql`${condition} ORDER BY id LIMIT ${limit}`);
  }

  /** Without further progress to make, the reminder is removed. */
  settle(row: TickRow, progress: ReminderProgress | undefined): Change {
    return progress ? advance(row, progress) : finish(row);
  }
}
