import fc from 'fast-check';
import { reminderId, reminderIdPrefix, reminderKeyOf } from './reminder-id';

const text = fc.string({
  unit: fc.constantFrom('\0', '\n', ' ', '!', '"', '0', 'P', 'Q', 'é'),
  minLength: 1,
  maxLength: 3,
});
const reminder = fc.record({ type: fc.constantFrom('a', 'a-', 'ab'), key: text, name: text });
const compare = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

it("reminders' ids sort as their types, keys and names do, and give them back", () => {
  const property = fc.property(reminder, reminder, (a, b) => {
    const expected = compare(a.type, b.type) || compare(a.key, b.key) || compare(a.name, b.name);
    expect(compare(reminderId(a), reminderId(b))).toBe(expected);
    expect(reminderKeyOf(reminderId(a))).toEqual(a);
    expect(reminderId(a).startsWith(reminderIdPrefix(b.type))).toBe(a.type === b.type);
    expect(reminderId(a).startsWith(reminderIdPrefix(b.type, b.key))).toBe(a.type === b.type && a.key === b.key);
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
