import { eventually } from '../support/eventually';
import { HttpApp, PLATFORMS, refusal } from './http-app';

describe.each(PLATFORMS)('the routes of entities on %s', (platform) => {
  let hub: HttpApp;
  beforeEach(async () => void (hub = await HttpApp.start(platform)));

  async function put(key: string, body: string, content: unknown, type = 'application/json') {
    expect((await hub.api('POST', `entities/Box/${key}?op=put`, body, { 'content-type': type })).status).toBe(202);
    await eventually(async () =>
      expect(await hub.api('GET', `entities/box/${key}`)).toMatchObject({ status: 200, body: { content } }),
    );
  }

  it('signal, read and delete a grain', async () => {
    await put('a%2Fb', '{"$bigint":"5"}', { $bigint: '5' });
    expect((await hub.client.readEntityState({ name: 'box', key: 'a/b' })).entityState).toEqual({ content: 5n });
    await put('a%2Fb', '{not json', '{not json', 'text/plain');
    expect((await hub.api('DELETE', 'entities/box/a%2Fb')).status).toBe(202);
    await eventually(async () =>
      expect(await hub.api('GET', 'entities/box/a%2Fb')).toEqual(refusal(404, 'GRANARY_UNKNOWN_ENTITY')),
    );
  });

  it('list by filter, and in pages', async () => {
    for (const key of ['1', '2']) await put(key, key, Number(key));
    const entry = (key: string) => ({ entityId: { name: 'box', key }, lastOperationTime: expect.stringMatching(/Z$/) });
    const first = await hub.api('GET', 'entities?top=1');
    expect(first.body).toEqual([entry('1')]);
    const token = { 'x-ms-continuation-token': first.headers['x-ms-continuation-token']! };
    const last = await hub.api('GET', 'entities/box?fetchState=true', undefined, token);
    expect(last.body).toEqual([{ ...entry('2'), state: { content: 2 } }]);
    expect((await hub.api('GET', 'entities?lastOperationTimeTo=2020-01-01')).body).toEqual([]);
    expect((await hub.api('GET', 'entities?lastOperationTimeFrom=2020-01-01')).body).toHaveLength(2);
  });
});
