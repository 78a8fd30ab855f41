import { BASE, HttpApp, KEY, PLATFORMS, refusal, send } from './http-app';

const ORDERS = ['terminate', 'cancel', 'suspend', 'resume', 'rewind', 'raiseEvent/answer'];
const routesOf = (id: string) => [
  ...[`GET instances/${id}?`, `DELETE instances/${id}?`, `POST instances/${id}/restart?`],
  ...ORDERS.map((order) => `POST instances/${id}/${order}?`),
];
const WIDE_ROUTES = [
  ...['GET instances?', 'DELETE instances?createdTimeFrom=1970-01-01&', 'POST orchestrators/echo/mine?'],
  ...['GET entities?', 'GET entities/box/mine?', 'POST entities/box/mine?op=put&', 'DELETE entities/box/mine?'],
];

const basic = (userinfo: string) => ({ authorization: `Basic ${Buffer.from(userinfo).toString('base64')}` });
const tokenIn = (links: { statusQueryGetUri: string }) => new URL(links.statusQueryGetUri).searchParams.get('code')!;

describe.each(PLATFORMS)('access on %s', (platform) => {
  let hub: HttpApp;
  beforeEach(async () => void (hub = await HttpApp.start(platform)));

  function withCode(route: string, code: string) {
    const [method, path] = route.split(' ');
    return send(method!, `${hub.url}${BASE}/${path}code=${code}`);
  }

  it('is by the key as a parameter, a bearer token or Basic userinfo', async () => {
    const statusWith = async (headers: Record<string, string>) =>
      (await send('GET', `${hub.url}${BASE}/instances?taskHub=TESTS&connection=any`, undefined, headers)).status;
    expect((await withCode('GET instances?', KEY)).status).toBe(200);
    for (const headers of [{ authorization: `bearer ${KEY}` }, basic(`any:${KEY}`), basic(`${KEY}:`)])
      expect(await statusWith(headers)).toBe(200);
    for (const headers of [{}, { authorization: KEY }, { authorization: `Bearer ${KEY}x` }, basic(':'), basic('a:b')])
      expect(await statusWith(headers)).toBe(401);
  });

  it('is refused on every route to a wrong key, and to a token of another instance', async () => {
    const token = tokenIn(await hub.waiting('mine'));
    await Promise.all([hub.waiting('other'), hub.completed('done')]);
    const before = await hub.contents();
    for (const route of [...WIDE_ROUTES, ...routesOf('other'), ...routesOf('done'), 'GET none?']) {
      for (const code of ['', KEY.slice(0, -1), token])
        expect([route, await withCode(route, code)]).toEqual([route, refusal(401, 'GRANARY_UNAUTHORIZED')]);
    }
    for (const code of [token.slice(0, -1), `0${token}`, '.'])
      expect((await withCode('POST instances/mine/terminate?', code)).status).toBe(401);
    for (const restart of [
      'restart?',
      'restart?restartWithNewInstanceId=false&',
      'restartWithOptions?newInstanceId=x&',
    ])
      expect(await withCode(`POST instances/mine/${restart}`, token)).toEqual(refusal(403, 'GRANARY_FORBIDDEN'));
    expect(await hub.contents()).toEqual(before);
  });

  it('never shows the key in a reply', async () => {
    for (const route of ['POST orchestrators/approval/a?', 'GET instances/a?', 'POST instances/a/restart?']) {
      const reply = await withCode(route, KEY);
      expect(reply).toMatchObject({ status: 202, headers: { location: expect.stringContaining('code=') } });
      expect(JSON.stringify(reply)).not.toContain(KEY);
    }
  });

  it('lets the links steer their own instance', async () => {
    const [a, b, c, bad] = await Promise.all([hub.waiting('a'), hub.waiting('b'), hub.waiting('c'), hub.failed('bad')]);
    for (const [links, name, status] of [
      [a, 'suspendPostUri', 'Suspended'],
      [a, 'resumePostUri', 'Running'],
      [a, 'sendEventPostUri', 'Completed'],
      [b, 'terminatePostUri', 'Terminated'],
      [c, 'cancelPostUri', 'Canceled'],
      [bad, 'rewindPostUri', 'Completed'],
    ]) {
      expect((await send('POST', String(links[name]).replace('{eventName}', 'answer'))).status).toBe(202);
      await hub.reaches(links.id, status);
      expect((await send('GET', links.statusQueryGetUri)).body.runtimeStatus).toBe(status);
    }
    expect((await send('DELETE', a.purgeHistoryDeleteUri)).status).toBe(200);
    expect((await send('GET', a.statusQueryGetUri)).status).toBe(404);
  });

  it('keeps a token from a later instance under the same id', async () => {
    const token = tokenIn(await hub.failed('reused'));
    await hub.waiting('reused');
    for (const route of routesOf('reused').filter((route) => !route.includes('restart')))
      expect(await withCode(route, token)).toEqual(refusal(404, 'GRANARY_UNKNOWN_INSTANCE', 'gone'));
    await hub.client.raiseEvent('reused', 'answer', 'untouched');
    expect(await hub.client.waitForCompletion('reused')).toBe('untouched');
  });
});
