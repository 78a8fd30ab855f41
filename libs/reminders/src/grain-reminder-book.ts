import {
  type Activation,
  type Reminder,
  type ReminderBook,
  type ReminderSchedule,
  requireWriter,
} from '@granary/grains';
import type { ReminderKey, ReminderRow } from '@granary/store';
import { ReminderEdit } from './reminder-edit';
import type { ReminderRegistry } from './reminder-registry';
import { toReminder } from './reminder-row';
import { parseSchedule } from './schedule';
import { cannotReceive } from './tick-receiver';

/** A grain's own view of its reminders: what is stored, with its turn's edits on top. */
export class GrainReminderBook implements ReminderBook {
  constructor(
    private readonly activation: Activation,
    private readonly registry: ReminderRegistry,
  ) {}

  register(name: string, schedule: ReminderSchedule): Reminder {
    const { activation } = this;
    const transaction = requireWriter(activation, 'register a reminder');
    if (!activation.definition.receivesReminders) throw cannotReceive(activation.type);
    const edit = this.registry.edit(this.keyOf(name), parseSchedule(schedule, activation.runtime.hub.values));
    transaction.stage(edit);
    return this.show(edit.row!);
  }

  unregister(name: string): void {
    requireWriter(this.activation, 'unregister a reminder').stage(this.registry.edit(this.keyOf(name), undefined));
  }

  async get(name: string): Promise<Reminder | undefined> {
    return (await this.read(async () => [await this.registry.find(this.keyOf(name))])).find(
      (found) => found.name === name,
    );
  }

  list(): Promise<Reminder[]> {
    const { type, key } = this.activation;
    return this.read(() => this.registry.list({ type, key }));
  }

  private async read(findStored: () => Promise<(ReminderRow | null)[]>): Promise<Reminder[]> {
    const transaction = this.activation.transaction!;
    const edits = transaction.staged?.filter((effect) => effect instanceof ReminderEdit) ?? [];
    await transaction.confirmed();
    const byName = new Map<string, ReminderRow | undefined>();
    for (const row of await findStored()) if (row) byName.set(row.name, row);
    for (const edit of edits) byName.set(edit.key.name, edit.over(byName.get(edit.key.name)));
    return [...byName.values()].flatMap((row) => (row ? this.show(row) : []));
  }

  private show(row: ReminderRow): Reminder {
    return toReminder(row, row, this.activation.runtime.hub.values);
  }

  private keyOf(name: string): ReminderKey {
    return { type: this.activation.type, key: this.activation.key, name };
  }
}
