import { checked, keySchema, parseKey, typeNameSchema, type ValueCodec } from '@granary/core';
import { type GrainClass, labelOf, parseReminderName, type Reminder, type ReminderSchedule } from '@granary/grains';
import type { ReminderKey } from '@granary/store';
import { z } from 'zod';
import type { ReminderRegistry } from './reminder-registry';
import { toReminder } from './reminder-row';
import { parseSchedule } from './schedule';

/** Identifies a reminder: whose it is, and its name there. */
export interface ReminderAddress {
  /** A grain's class or name, or any other name, whose ticks another program then serves. */
  type: GrainClass<unknown>;
  key: string;
  name: string;
}

/** For `Reminders.list()`. Without a type or a key, it takes all. */
export interface ReminderFilter {
  type?: GrainClass<unknown>;
  key?: string;
  /** Default: all. */
  limit?: number;
  /** For the next page: the last reminder of this one. */
  after?: ReminderKey;
}

const addressSchema = z.object({ type: z.union([z.string(), z.function()]), key: z.string(), name: z.string() });

const filterSchema = z.strictObject({
  type: z
    .unknown()
    .transform((type) => labelOf(type as string).name)
    .optional(),
  key: keySchema.optional(),
  limit: z.int().positive().optional(),
  after: z.object({ type: typeNameSchema, key: keySchema, name: keySchema }).optional(),
});

/** Manages reminders from outside a grain. Each change is durable when it resolves. */
export class Reminders {
  constructor(private readonly connect: () => Promise<{ registry: ReminderRegistry; values: ValueCodec }>) {}

  /** Replaces the reminder of that name, unless both are the same cron definition. */
  async register(reminder: ReminderAddress & ReminderSchedule): Promise<Reminder> {
    const address = parseAddress(reminder);
    const { type: _type, key: _key, name: _name, ...schedule } = reminder;
    const { registry, values } = await this.connect();
    return toReminder(address, (await registry.save(address, parseSchedule(schedule, values)))!, values);
  }

  /** Does nothing if there is no such reminder. */
  async unregister(reminder: ReminderAddress): Promise<void> {
    const address = parseAddress(reminder);
    await (await this.connect()).registry.save(address, undefined);
  }

  /** Reads what is stored, and activates no grain. */
  async get(reminder: ReminderAddress): Promise<Reminder | undefined> {
    const address = parseAddress(reminder);
    const { registry, values } = await this.connect();
    const row = await registry.find(address);
    return row ? toReminder(address, row, values) : undefined;
  }

  /** In the order of type, key and name. */
  async list(filter: ReminderFilter = {}): Promise<Reminder[]> {
    const query = checked(filterSchema, filter, 'GRANARY_INVALID_ARGUMENT', 'filter');
    const { registry, values } = await this.connect();
    return (await registry.list(query)).map((row) => toReminder(row, row, values));
  }
}

function parseAddress(address: ReminderAddress): ReminderKey {
  checked(addressSchema, address, 'GRANARY_INVALID_ARGUMENT', 'reminder');
  return { type: labelOf(address.type).name, key: parseKey(address.key), name: parseReminderName(address.name) };
}
