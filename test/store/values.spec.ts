import { type Change, Database, discardValue, loadValue, states, storeValue } from '@granary/store';
import { pieces } from '../../libs/store/src/schema/tables';
import { createDatabase, type MysqlServer, startMysql } from '../../tools/servers';
import { runSql } from '../support/sql';
import { afterTest } from '../support/test-hub';
import { ENGINES, type Opener, put, stateRow, TestStore } from './test-store';

const KEYS = [
  ...[
    'abc',
    'ABC',
    'abc ',
    ' abc',
    'abc\0',
    'ábc',
    'a\u0301bc',
    'ß',
    'ss',
    '1',
    '01',
    '1.0',
    '%',
    '_',
    'a/b',
    '?',
    ':a',
  ],
  ...["'", "''", '\\', "\\'", '"', '`', "'); DELETE FROM granary_states; -- ", '/*', '\n', '\x1a', '$&', '한글'],
  '😀'.repeat(256),
];

let oddServer: MysqlServer;

beforeAll(async () => {
  const args = [
    '--sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES',
    '--character-set-server=latin1',
    '--default-time-zone=+09:00',
  ];
  oddServer = await startMysql({ args });
}, 180_000);
afterAll(() => oddServer.stop());

const onOddServer: Opener = async () => TestStore.open(await createDatabase(oddServer.adminUrl));

describe.each([...ENGINES, ['a server with NO_BACKSLASH_ESCAPES and Latin-1', onOddServer]])(
  'text on %s',
  (_name, open) => {
    it('is kept and compared exactly, whatever it holds', async () => {
      const store = await open();
      await Promise.all(KEYS.map((key) => store.pipeline.commit([put(key, `"${key}"`)])));
      expect(await Promise.all(KEYS.map((key) => store.stateOf(key)))).toEqual(KEYS.map((key) => `"${key}"`));

      const kept = KEYS.filter((_, index) => index % 2 === 1);
      await store.pipeline.commit(
        KEYS.filter((key) => !kept.includes(key)).map((key) => states.delete(stateRow(key, ''))),
      );
      expect(await store.allStates()).toEqual(Object.fromEntries(kept.map((key) => [key, `"${key}"`])));
    });

    it('has times in UTC', async () => {
      const { cluster } = await open();
      const before = Date.now();
      const { now } = await cluster.readRoster();
      expect(now).toBeGreaterThanOrEqual(before - 1);
      expect(now).toBeLessThanOrEqual(Date.now() + 1);
    });
  },
);

describe.each(ENGINES)('a large value on %s', (_name, open) => {
  async function replace({ pipeline }: TestStore, old: string | undefined, texts: string[]): Promise<string> {
    const commits = texts.map((text) => {
      const changes: Change[] = [];
      discardValue(old, changes);
      old = storeValue(text, changes);
      return pipeline.commit([...changes, put('a', old)]);
    });
    await Promise.all(commits);
    return old!;
  }

  it('is stored in pieces, beyond the size of a packet, and leaves none behind', async () => {
    const store = await open();
    // Characters of three bytes fall across the ends of pieces.
    const text = `"${'한'.repeat((16 * 1024 * 1024) / 3)}"`;
    const stored = await replace(store, undefined, [text]);
    expect((await loadValue((await store.stateOf('a'))!, store.database)) === text).toBe(true);

    await replace(store, stored, ['"small"']);
    expect(await store.database.find(pieces)).toHaveLength(0);
    await expect(loadValue(stored, store.database)).rejects.toThrow('replaced or removed');
  });

  it('leaves only the pieces of the last of several values in one batch', async () => {
    const store = await open();
    const stored = await replace(
      store,
      undefined,
      ['1', '2', '3'].map((digit) => digit.repeat(600_000)),
    );
    expect(await loadValue(stored, store.database)).toMatch(/^3{600000}$/);
    expect(await store.database.find(pieces)).toHaveLength(2);
  });

  it('leaves no piece when its write fails', async () => {
    const store = await open();
    await store.pipeline.commit([put('a', '1')]);
    const changes: Change[] = [];
    changes.push(states.insert(stateRow('a', storeValue('7'.repeat(4_000_000), changes))));
    await expect(store.pipeline.commit(changes)).rejects.toMatchObject({ code: 'GRANARY_COMMIT_FAILED' });
    await store.pipeline.commit([put('b', '1')]);
    expect(await store.database.find(pieces)).toHaveLength(0);
  });
});

it('refuses a server that does not commit by itself, where reads would be stale', async () => {
  const url = await createDatabase(oddServer.adminUrl);
  await runSql(oddServer.adminUrl, 'SET GLOBAL autocommit = 0');
  afterTest(() => runSql(oddServer.adminUrl, 'SET GLOBAL autocommit = 1'));
  await expect(Database.open(url, 'hub')).rejects.toThrow('autocommit');
});
