import { HubClock } from '@granary/core';
import { type Change, DueLoader, inbox, type InboxRow, Sql } from '@granary/store';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { afterTest } from '../support/test-hub';
import { ENGINES, type TestStore } from './test-store';

const [OWNED, FOREIGN] = [0, 1];
const clock = new HubClock();

function message(key: string, dueAt: number, part = OWNED): Change {
  return inbox.insert({
    type: 'account',
    key,
    part,
    dueAt,
    sentAt: 0,
    method: 'm',
    args: '[]',
    envelope: null,
    error: null,
  });
}

/** Gives the time at which each key first fired. */
async function startLoader(store: TestStore, messages: Change[]): Promise<Map<string, number>> {
  const { loader, fired } = await makeLoader(store, messages);
  loader.start();
  return fired;
}

async function makeLoader({ database, cluster, pipeline, memberId }: TestStore, messages: Change[], isBehind = false) {
  await pipeline.commit(cluster.declareType({ type: 'account', kind: 'grain' }, [], 2));
  await pipeline.commit([cluster.movePartition({ type: 'account', part: OWNED, owner: '' }, memberId), ...messages]);
  const fired = new Map<string, number>();
  const loader = new DueLoader<InboxRow, string>(database, clock, {
    table: inbox,
    columns: ['key'],
    type: new Sql('r.type'),
    owner: () => memberId,
    targetOf: ({ key }) => key,
    identify: (key) => key,
    fire: (key) => void (fired.has(key) || fired.set(key, clock.now())),
    isBehind: () => isBehind,
  });
  afterTest(() => loader.stop());
  return { loader, fired };
}

describe.each(ENGINES)('the due loader on %s', (_name, open) => {
  it('fires what falls due in its own partitions, and nothing early', async () => {
    const store = await open();
    const soon = Math.ceil(clock.now()) + 500;
    const messages = [
      message('overdue', 0),
      message('soon', soon),
      message('far', soon + 3600_000),
      message('foreign', 0, FOREIGN),
    ];
    const fired = await startLoader(store, messages);
    await eventually(() => expect(fired.get('soon')).toBeGreaterThanOrEqual(soon));
    expect([...fired.keys()]).toEqual(['overdue', 'soon']);
  });

  it('finds a row that no wake-up announced', async () => {
    const store = await open();
    const fired = await startLoader(store, [message('first', 0)]);
    await eventually(() => expect(fired.has('first')).toBe(true));
    await store.pipeline.commit([message('unannounced', 0)]);
    await eventually(() => expect(fired.has('unannounced')).toBe(true));
  });

  it('finds what is overdue even for a source that is always behind', async () => {
    const { loader, fired } = await makeLoader(await open(), [message('overdue', 0)], true);
    await loader['sweep']();
    expect(fired.has('overdue')).toBe(false);
    for (let sweeps = 1; sweeps < 5; sweeps++) await loader['sweep']();
    expect(fired.has('overdue')).toBe(true);
  });

  it('finds what is overdue in a sweep that is asked for, though its source is behind', async () => {
    const { loader, fired } = await makeLoader(await open(), [message('taken over', 0)], true);
    loader.start();
    loader.sweepSoon();
    await loader['sweeps'].runNow();
    expect(fired.has('taken over')).toBe(true);
  });

  it('reads past a backlog of several pages that are all due at one time', async () => {
    const fired = await startLoader(
      await open(),
      range(4500).map((n) => message(`key${n}`, n < 4400 ? 5 : 6)),
    );
    await eventually(() => expect(fired.size).toBe(4500));
  });
});
