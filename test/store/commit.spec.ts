import { type Change, inbox, isDuplicate, states } from '@granary/store';
import fc from 'fast-check';
import { fences } from '../../libs/store/src/schema/tables';
import { range } from '../support/range';
import { ENGINES, insert, mysqlUrl, put, stateRow, TestStore } from './test-store';

const NOT_STORED = { code: 'GRANARY_COMMIT_FAILED' };

async function transactionsOf({ database }: TestStore): Promise<number> {
  return (await database.find(fences))[0]!.seq;
}

describe.each(ENGINES)('the commit pipeline on %s', (_name, open) => {
  it('commits all the writes that are ready in one transaction', async () => {
    const store = await open();
    await Promise.all(range(2500).map((n) => store.pipeline.commit([put(`key${n}`, `${n}`)])));
    expect(await store.allStates()).toEqual(Object.fromEntries(range(2500).map((n) => [`key${n}`, `${n}`])));
    expect(await transactionsOf(store)).toBe(1);

    await store.pipeline.commit(range(2500).map((n) => states.delete(stateRow(`key${n}`, ''))));
    expect(await store.allStates()).toEqual({});
    expect(await transactionsOf(store)).toBe(2);
  });

  it('commits in two halves, in order, the writes that took longer to make than a commit takes', async () => {
    const store = await open();
    const begunAt = performance.now();
    await store.pipeline.commit([put('a', 'first')]);
    await store.pipeline.flush();
    const commitMs = performance.now() - begunAt;
    const commits = range(33).map((n) => store.pipeline.commit([put('a', `${n}`)]));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, commitMs + 5);
    await Promise.all(commits);
    expect(await store.allStates()).toEqual({ a: '32' });
    expect(await transactionsOf(store)).toBe(3);
  });

  it('answers writes in their order, and numbers messages in it', async () => {
    const { pipeline, database } = await open();
    const answered: number[] = [];
    const message = {
      type: 'account',
      key: 'a',
      part: 0,
      dueAt: 0,
      sentAt: 0,
      method: 'deposit',
      envelope: null,
      error: null,
    };
    await Promise.all(
      range(1500).map((n) =>
        pipeline.commit([inbox.insert({ ...message, args: `${n}` })]).then(() => answered.push(n)),
      ),
    );
    expect(answered).toEqual(range(1500));
    const rows = await database.find(inbox, database.sql`1 ORDER BY id`);
    expect(rows.map(({ args }) => Number(args))).toEqual(range(1500));
  });

  it('gives a batch the effect of its changes one by one', async () => {
    const store = await open();
    const replace = states.updateWhere(['type', 'key', 'value'], ['value']);
    const overwrite = states.updateWhere(['type', 'key'], ['value']);
    const overwriteAll = states.updateWhere(['type'], ['value']);
    const removeIf = states.deleteWhere(['type', 'key', 'value']);
    const removeAll = states.deleteWhere(['type']);
    const model = new Map<string, string>();
    type Step = (key: string, value: string, other: string) => [Change, effect: unknown];
    const steps: Record<string, Step> = {
      put: (key, value) => [put(key, value), model.set(key, value)],
      insert: (key, value) => [(model.has(key) ? put : insert)(key, value), model.set(key, value)],
      ensure: (key, value) => [states.ensure(stateRow(key, value)), model.has(key) || model.set(key, value)],
      delete: (key) => [states.delete(stateRow(key, '')), model.delete(key)],
      overwrite: (key, value) => [overwrite(stateRow(key, ''), { value }), model.has(key) && model.set(key, value)],
      replace: (key, value, old) => [
        replace(stateRow(key, old), { value }),
        model.get(key) === old && model.set(key, value),
      ],
      removeIf: (key, value) => [removeIf(stateRow(key, value)), model.get(key) === value && model.delete(key)],
      overwriteAll: (_, value) => [
        overwriteAll({ type: 'account' }, { value }),
        model.forEach((_, key) => model.set(key, value)),
      ],
      removeAll: () => [removeAll({ type: 'account' }), model.clear()],
    };
    const value = fc.constantFrom('1', '2');
    const step = fc.tuple(fc.constantFrom(...Object.keys(steps)), fc.constantFrom('a', 'b'), value, value);

    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 8 }), async (program) => {
        await store.pipeline.commit(program.map(([name, ...args]) => steps[name]!(...args)[0]));
        expect(await store.allStates()).toEqual(Object.fromEntries(model));
      }),
      { numRuns: 300, endOnFailure: true },
    );
  });

  it('fails one bad write whole, and commits its neighbours', async () => {
    const store = await open();
    await store.pipeline.commit([insert('taken', 'first')]);
    const outcomes = await Promise.allSettled(
      range(200).map((n) =>
        store.pipeline.commit([put(`key${n}`, 'v'), ...(n === 77 ? [insert('taken', 'second')] : [])]),
      ),
    );
    expect(range(200).filter((n) => outcomes[n]!.status === 'rejected')).toEqual([77]);
    expect(isDuplicate((outcomes[77] as PromiseRejectedResult).reason)).toBe(true);
    const stored = await store.allStates();
    expect(Object.keys(stored)).toHaveLength(200);
    expect([stored.taken, stored.key77]).toEqual(['first', undefined]);
  });

  it('fails a write that cannot be put into SQL, and goes on', async () => {
    const store = await open();
    const bad = store.pipeline.commit([put('bad', undefined as never)]);
    const good = store.pipeline.commit([put('good', 'v')]);
    await expect(bad).rejects.toMatchObject(NOT_STORED);
    await good;
    expect(await store.allStates()).toEqual({ good: 'v' });
  });

  it('fails every write that builds on a failed one, and no other', async () => {
    const store = await open();
    const { pipeline } = store;
    const sequence = { isBroken: false };
    const outcomes = await Promise.allSettled([
      pipeline.commit([insert('a', '1')], sequence),
      pipeline.commit([insert('a', '2')], sequence),
      pipeline.commit([put('other', '1')], { isBroken: false }),
      pipeline.commit([put('a', '3')], sequence),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled', 'rejected']);
    await expect(pipeline.commit([put('a', '4')], sequence)).rejects.toThrow('a commit that it built on failed');
    expect(await store.allStates()).toEqual({ a: '1', other: '1' });
  });

  it('refuses the writes of a member that has been removed', async () => {
    const store = await open();
    await store.pipeline.commit([put('a', 'before')]);
    expect(await store.cluster.removeMember(store.memberId, 'if-expired')).toBe(false);
    await store.pipeline.commit([put('a', 'still')]);
    expect(store.onFenced).not.toHaveBeenCalled();

    expect(await store.cluster.removeMember(store.memberId, 'now')).toBe(true);
    for (const key of ['a', 'b'])
      await expect(store.pipeline.commit([put(key, 'after')])).rejects.toMatchObject(NOT_STORED);
    expect(store.onFenced).toHaveBeenCalled();
    expect(await store.allStates()).toEqual({ a: 'still' });
  });

  it('refuses a write once it is closed', async () => {
    const store = await open();
    store.pipeline.close();
    await expect(store.pipeline.commit([put('a', '1')])).rejects.toMatchObject(NOT_STORED);
    expect(await store.allStates()).toEqual({});
  });
});

it('the MySQL server refuses the writes of a member whose fence has been cleared away', async () => {
  const store = await TestStore.open(await mysqlUrl());
  const { database, pipeline } = store;
  await pipeline.commit([put('a', 'before')]);
  await database.execute(database.sql`DELETE FROM granary_fences WHERE hub = ${database.hub}`);

  await expect(pipeline.commit([put('a', 'after')])).rejects.toMatchObject({ code: 'GRANARY_OUTCOME_UNKNOWN' });
  expect(await store.allStates()).toEqual({ a: 'before' });
  expect(await database.find(fences)).toEqual([]);
});
