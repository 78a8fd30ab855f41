import type { GrainId } from '@granary/core';

export type ReminderKey = GrainId & { name: string };

// The separator is a space, so it and all that sorts before it must be written another way.
const SORTS_LOW = /[\0-!]/g;
const ESCAPED = /!(.)/g;

/** The stored id of a reminder. Ids sort by type, key and name, so lists need no index of their own. */
export function reminderId({ type, key, name }: ReminderKey): string {
  return reminderIdPrefix(type, key) + escapeInOrder(name);
}

export function reminderKeyOf(id: string): ReminderKey {
  const keyAt = id.indexOf(' ') + 1;
  const nameAt = id.indexOf(' ', keyAt) + 1;
  return { type: id.slice(0, keyAt - 1), key: unescape(id.slice(keyAt, nameAt - 1)), name: unescape(id.slice(nameAt)) };
}

/** What the ids of a type's reminders, or of one grain's, begin with. */
export function reminderIdPrefix(type: string, key?: string): string {
  return key === undefined ? `${type} ` : `${type} ${escapeInOrder(key)} `;
}

function escapeInOrder(text: string): string {
  return text.replace(SORTS_LOW, (low) => `!${String.fromCharCode(0x30 + low.charCodeAt(0))}`);
}

function unescape(text: string): string {
  if (!text.includes('!')) return text;
  return text.replace(ESCAPED, (_escape, high: string) => String.fromCharCode(high.charCodeAt(0) - 0x30));
}
