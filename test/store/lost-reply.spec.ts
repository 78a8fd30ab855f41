import { once } from 'node:events';
import { setImmediate as nextLoopTurn } from 'node:timers/promises';
import { states } from '@granary/store';
import { eventually } from '../support/eventually';
import { TcpProxy } from '../support/tcp-proxy';
import { insert, mysqlUrl, put, stateRow, TestStore } from './test-store';

async function openBehindProxy(): Promise<{ proxy: TcpProxy; store: TestStore; direct: TestStore }> {
  const url = await mysqlUrl();
  const proxy = await TcpProxy.before(url);
  const store = await TestStore.open(proxy.url);
  return { proxy, store, direct: await TestStore.open(url, store.database.hub) };
}

/** Lets the next commit through, and resolves once it has been applied, with its reply still held back. */
async function commitUnheard(proxy: TcpProxy, direct: TestStore, key: string): Promise<() => void> {
  const { client, server, data } = await proxy.intercept(';COMMIT');
  server.write(data);
  await eventually(async () => expect(await direct.stateOf(key)).toBeDefined());
  return () => client.destroy();
}

describe('a commit on a link that breaks', () => {
  it('is found to have committed when only its reply is lost', async () => {
    const { proxy, store, direct } = await openBehindProxy();
    await store.pipeline.commit([put('first', '1')]);
    const commit = store.pipeline.commit([insert('once', '1')]);
    (await commitUnheard(proxy, direct, 'once'))();
    await commit;
    await store.pipeline.commit([put('next', '1')]);
    expect(await direct.allStates()).toEqual({ first: '1', once: '1', next: '1' });
  });

  it('is sent again when it never arrived, and its late copy changes nothing', async () => {
    const { proxy, store, direct } = await openBehindProxy();
    await store.pipeline.commit([put('a', 'first')]);
    const commit = store.pipeline.commit([put('a', 'old'), insert('once', '1')]);
    const { client, server, data } = await proxy.intercept(';COMMIT');
    // The old connection lives on, as it does when the right to end it is missing.
    jest.spyOn(store.database.engine, 'evictWriter').mockResolvedValue();
    client.destroy();
    await commit;
    await store.pipeline.commit([put('a', 'new'), states.delete(stateRow('once', ''))]);

    server.write(data);
    await once(server, 'data');
    expect(await direct.allStates()).toEqual({ a: 'new' });
  });

  it('is found to have committed even though its member has been removed since', async () => {
    const { proxy, store, direct } = await openBehindProxy();
    const commit = store.pipeline.commit([insert('once', '1')]);
    const breakLink = await commitUnheard(proxy, direct, 'once');
    await direct.cluster.removeMember(store.memberId, 'now');
    breakLink();
    await expect(commit).resolves.toBeUndefined();
  });

  it('is called unknown when the database stays out of reach', async () => {
    const { proxy, store, direct } = await openBehindProxy();
    const commit = store.pipeline.commit([insert('once', '1')]);
    await commitUnheard(proxy, direct, 'once');
    proxy.cut();
    store.pipeline.close();
    await expect(commit).rejects.toMatchObject({ code: 'GRANARY_OUTCOME_UNKNOWN' });
  });

  it('is called unknown as soon as the pipeline closes on a link that has gone silent', async () => {
    const { proxy, store, direct } = await openBehindProxy();
    const outcome = store.pipeline.commit([insert('once', '1')]).catch((error: unknown) => error);
    await commitUnheard(proxy, direct, 'once');
    store.pipeline.close();
    expect(await Promise.race([outcome, nextLoopTurn('still waiting')])).toMatchObject({
      code: 'GRANARY_OUTCOME_UNKNOWN',
    });
  });
});
