import { type ReminderRow, reminders, ReminderStore } from '@granary/store';
import fc from 'fast-check';
import { range } from '../support/range';
import { mysqlUrl, TestStore } from './test-store';

const text = (longest: number) =>
  fc
    .tuple(
      fc.constantFrom('a', 'A', ' ', '\0', "'", '\\', '*/', '?', '1', 'é', '😀'),
      fc.constantFrom(0, 1, 2, longest),
    )
    .map(([unit, count]) => unit.repeat(count));
const instant = fc.constantFrom(0, -1, 7, 2 ** 31, 2 ** 32, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER);
const progress = fc.record({
  scheduledAt: instant,
  dueAt: instant,
  failures: fc.constantFrom(0, 1, 70_000),
  lastError: fc.option(text(2000), { freq: 3 }),
});
const edit = fc.record({
  id: text(150),
  scheduledAt: instant,
  progress: fc.option(progress, { nil: undefined, freq: 3 }),
});

function reminder(id: string, scheduledAt = 0): ReminderRow {
  const constant = { type: 't', key: 'k', name: 'n', part: 0, etag: 'e', definition: '{}' };
  return { ...constant, id, scheduledAt, dueAt: 1, failures: 9, lastError: 'before' };
}

const byId = (rows: ReminderRow[]) => new Map(rows.map((row) => [row.id, row]));

describe('a list of rows in a statement of the MySQL server', () => {
  // The server works out one type for each column of the list, and must not go by some of its rows alone.
  it('keeps every cell as it is, whatever stands in the other rows', async () => {
    const { database, pipeline } = await TestStore.open(await mysqlUrl());
    const store = new ReminderStore(database);
    const edits = fc.uniqueArray(edit, { selector: ({ id }) => id, minLength: 1, maxLength: 9 });
    const property = fc.asyncProperty(edits, async (edits) => {
      const rows = edits.map(({ id, scheduledAt }) => reminder(id, scheduledAt));
      await pipeline.commit(rows.map((row) => reminders.insert(row)));
      await pipeline.commit(rows.map((row, index) => store.settle(row, edits[index]!.progress)));
      const found = await database.find(reminders);
      await pipeline.commit(rows.map((row) => reminders.delete(row)));

      const expected = edits.flatMap(({ id, progress }) => (progress ? { ...reminder(id), ...progress } : []));
      expect(byId(found)).toEqual(byId(expected));
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
    expect(await database.find(reminders)).toEqual([]);
  });

  it.each([1, 2, 3, 600])("of %d does not wait for another silo's uncommitted rows", async (count) => {
    const { database, pipeline } = await TestStore.open(await mysqlUrl());
    const store = new ReminderStore(database);
    const rows = range(count).map((n) => reminder(`${n}`));
    await pipeline.commit([...rows, reminder('0 held')].map((row) => reminders.insert(row)));
    const other = await database.engine.openSession(60_000);
    try {
      const { sql, hub } = database;
      await other.query(sql`BEGIN; DELETE FROM granary_reminders WHERE hub = ${hub} AND id = ${'0 held'}`.text);
      await pipeline.commit(rows.map((row) => store.settle(row, { ...row, dueAt: 2 })));
      await pipeline.commit(rows.map((row) => store.settle(row, undefined)));
      expect(await database.find(reminders)).toEqual([reminder('0 held')]);
    } finally {
      other.close();
    }
  });
});
