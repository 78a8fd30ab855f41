import type { Hub, RemoteService, Silo } from '@granary/cluster';
import { describeGrain, type GrainId, GranaryError, invalidArgument, lastReading, log, quote } from '@granary/core';
import { type GrainRuntime, RECEIVES_REMINDERS } from '@granary/grains';
import { DUE_HORIZON_MS, reminderId, type ReminderKey, type ReminderRow, type ReminderStore } from '@granary/store';
import { MAX_SUBJECT_BYTES } from '@granary/transport';
import { z } from 'zod';
import { ReminderEdit } from './reminder-edit';
import { createRow, type Standing, standingOf } from './reminder-row';
import { REMINDER_SERVICE } from './reminder-service';
import type { Schedule } from './schedule';
import { cannotReceive } from './tick-receiver';

const PAGE_ROWS = 500;

const wakeSchema = z.object({ id: z.string(), dueAt: z.number() });

type Wake = z.infer<typeof wakeSchema>;

export interface ListQuery extends Partial<GrainId> {
  readonly after?: ReminderKey;
  readonly limit?: number;
}

/** Reads and writes the definitions, through any silo that has the database. */
export class ReminderRegistry {
  private readonly hub: Hub;
  private readonly write: RemoteService<{ key: ReminderKey; schedule?: Schedule }, Standing | null>;
  private readonly read: RemoteService<ReminderKey, ReminderRow | null>;
  private readonly readPage: RemoteService<ListQuery, ReminderRow[]>;
  private readonly notify: (type: string, key: string, wake: Wake) => void;
  private hasWarned = false;

  constructor(
    private readonly grains: GrainRuntime,
    private readonly store: ReminderStore | undefined,
    onWake: (wake: Wake) => void,
  ) {
    const hub = (this.hub = grains.hub);
    this.write = hub.siloService(
      'write-reminder',
      (silo) =>
        ({ key, schedule }) =>
          this.writeHere(key, schedule, silo),
    );
    this.read = hub.siloService('reminder', () => async (key) => (await store!.find({ id: reminderId(key) })) ?? null);
    this.readPage = hub.siloService('reminders', () => (query) => store!.list(query, query.after, query.limit!));
    this.notify = hub.ownerNotice('reminder-due', wakeSchema, onWake);
  }

  /** Without a schedule, it removes the reminder. */
  save(key: ReminderKey, schedule: Schedule | undefined): Promise<Standing | null> {
    return this.write({ key, schedule }, () => `a change to ${describeReminder(key)}`);
  }

  find(key: ReminderKey): Promise<ReminderRow | null> {
    return this.read(key, () => `reading ${describeReminder(key)}`);
  }

  async list({ limit = Infinity, after, ...filter }: ListQuery): Promise<ReminderRow[]> {
    const rows: ReminderRow[] = [];
    for (let wanted = 0; rows.length === wanted && wanted < limit;) {
      const query = { ...filter, after: rows.at(-1) ?? after, limit: Math.min(PAGE_ROWS, limit - rows.length) };
      wanted += query.limit;
      rows.push(...(await this.readPage(query, () => 'listing reminders')));
    }
    return rows;
  }

  /** On a silo only. */
  edit(key: ReminderKey, schedule: Schedule | undefined): ReminderEdit {
    if (schedule && this.hub.subjects.tick(key, key.name).length > MAX_SUBJECT_BYTES) {
      throw invalidArgument(
        `Percent-encoded, the key and the name of a reminder must fit into a subject of ${MAX_SUBJECT_BYTES} bytes.`,
      );
    }
    return new ReminderEdit(key, schedule && createRow(key, schedule, this.hub.clock.now()), (row) => this.wake(row));
  }

  private async writeHere(key: ReminderKey, schedule: Schedule | undefined, silo: Silo): Promise<Standing | null> {
    // A removal waits for this too, so that it cannot overtake a registration.
    const entry = await this.grains.types.lookUp(key.type, ({ methods }) => methods.includes(RECEIVES_REMINDERS));
    if (schedule && entry?.kind === 'worker') {
      throw new GranaryError(
        'GRANARY_NOT_ALLOWED',
        `"${key.type}" is a stateless worker, which cannot have reminders.`,
      );
    }
    if (schedule && entry && !entry.methods.includes(RECEIVES_REMINDERS)) throw cannotReceive(key.type);
    const edit = this.edit(key, schedule);
    await silo.liveMember.pipeline.commit(edit.changes);
    this.store!.editedAt = lastReading.at;
    edit.afterCommit();
    // A cron definition that was there already has stayed as it was.
    const row = edit.over(schedule?.cron ? await this.find(key) : null);
    return row ? standingOf(row) : null;
  }

  private wake({ id, dueAt }: ReminderRow): void {
    const { clock, directory } = this.hub;
    if (dueAt <= clock.now() + DUE_HORIZON_MS) this.notify(REMINDER_SERVICE, id, { id, dueAt });
    if (this.hasWarned || directory.map.typeNamed(REMINDER_SERVICE)) return;
    this.hasWarned = true;
    log.warn('A reminder is stored, but will not tick until a silo without "reminderService: false" joins the hub.');
  }
}

function describeReminder(key: ReminderKey): string {
  return `the reminder ${quote(key.name)} of ${describeGrain(key)}`;
}
