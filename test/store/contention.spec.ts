import { range } from '../support/range';
import { TcpProxy } from '../support/tcp-proxy';
import { mysqlUrl, put, TestStore } from './test-store';

describe('members that share the MySQL server', () => {
  it('see no deadlock when they write the same rows in opposite orders', async () => {
    const url = await mysqlUrl();
    const first = await TestStore.open(url);
    const stores = [first, ...(await Promise.all(range(2).map(() => TestStore.open(url, first.database.hub))))];
    for (const round of range(5)) {
      const keys = range(1500).map((n) => `${round}-${n}`);
      await Promise.all(
        stores.flatMap(({ pipeline }, index) =>
          (index % 2 ? keys.toReversed() : keys).map((key) => pipeline.commit([put(key, 'v')])),
        ),
      );
    }
    expect(Object.keys(await first.allStates())).toHaveLength(7500);
  });

  it('can remove one that has stalled in mid-commit with its locks, and none of that commit stays', async () => {
    const url = await mysqlUrl();
    const proxy = await TcpProxy.before(url);
    const stalled = await TestStore.open(proxy.url);
    const heir = await TestStore.open(url, stalled.database.hub);
    // A large batch takes several queries, and the text of the last row is held back.
    const halfway = proxy.intercept('lastRow');
    const rows = range(5).map((n) => put(`key${n}`, 'x'.repeat(1_000_000)));
    const outcome = stalled.pipeline.commit([...rows, put('lastRow', 'v')]).catch((error: unknown) => error);
    const { client } = await halfway;

    expect(await heir.cluster.removeMember(stalled.memberId, 'now')).toBe(true);
    await heir.pipeline.commit([put('key0', 'heir')]);
    client.destroy();
    expect(await outcome).toMatchObject({ code: 'GRANARY_COMMIT_FAILED' });
    expect(await heir.allStates()).toEqual({ key0: 'heir' });
  });
});
