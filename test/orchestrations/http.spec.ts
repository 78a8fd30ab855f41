import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { GranaryOptions, HttpRequest, OrchestrationContext } from 'nestjs-granary';
import { afterTest } from '../support/test-hub';
import { runFlow, startFlow } from './flows';

type Answer = [status: number, headers?: Record<string, string>, body?: string] | 'hang up';

const headers = { Authorization: 'Bearer secret', 'X-Api-Key': 'secret' };

/** Gives the answers in turn, and the last one from then on. */
async function serve(...answers: Answer[]) {
  const requests: { line: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const answer = answers[requests.length] ?? answers.at(-1)!;
      requests.push({ line: `${request.method} ${request.url}`, headers: request.headers, body });
      if (answer === 'hang up') response.destroy();
      else response.writeHead(answer[0], answer[1]).end(answer[2]);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

function calling(request: HttpRequest) {
  return function* (ctx: OrchestrationContext) {
    return yield* ctx.callHttp(request);
  };
}

function call(request: HttpRequest, options?: GranaryOptions) {
  return runFlow(calling(request), [], options);
}

it('callHttp sends the request, and gives even an error status as a result', async () => {
  const { url, requests } = await serve([503, { 'X-Reason': 'busy' }, 'später']);
  const response = await call({ method: 'post', url: `${url}/a?b=c`, body: { n: 1 }, headers });
  expect(response).toMatchObject({ statusCode: 503, content: 'später', headers: { 'x-reason': 'busy' } });
  expect(requests).toMatchObject([
    { line: 'POST /a?b=c', body: '{"n":1}', headers: { 'content-type': 'application/json', 'x-api-key': 'secret' } },
  ]);
});

it('callHttp polls a 202 at its Location, with the same credentials', async () => {
  const { url, requests } = await serve(
    [202, { Location: '/jobs/1', 'Retry-After': '0' }],
    [202, { Location: '2', 'Retry-After': new Date(0).toUTCString() }],
    [200, {}, 'done'],
  );
  expect(await call({ method: 'PUT', url, body: 'plain', headers })).toMatchObject({
    statusCode: 200,
    content: 'done',
  });
  expect(requests.map(({ line, body, headers }) => [line, body, headers.authorization])).toEqual([
    ['PUT /', 'plain', 'Bearer secret'],
    ['GET /jobs/1', '', 'Bearer secret'],
    ['GET /jobs/2', '', 'Bearer secret'],
  ]);
});

it.each([
  [{ 'Retry-After': '120' }, 120_000],
  [{ 'Retry-After': 'whenever' }, 30_000],
  [{}, 30_000],
])('callHttp waits on a durable timer: after %j, for %d ms', async (retryAfter, delay) => {
  const { url } = await serve([202, { Location: '/job', ...retryAfter }]);
  const flow = await startFlow(calling({ method: 'GET', url, headers }));
  await flow.records('TimerCreated');
  const { history } = await flow.client.getStatus(flow.id, { showHistory: true });
  const timer = history!.at(-1)!;
  expect(Date.parse(timer.FireAt as string) - Date.parse(timer.Timestamp)).toBe(delay);
  expect(JSON.stringify(history)).not.toContain('secret');
});

it.each([
  ['polling is off', { Location: '/job' }, false],
  ['it has no Location', {}, true],
])('callHttp gives the 202 itself if %s', async (_, location, enablePolling) => {
  const { url } = await serve([202, location], [200]);
  expect((await call({ method: 'GET', url, enablePolling })).statusCode).toBe(202);
});

it.each([
  [302, 'GET /moved', ''],
  [303, 'GET /moved', ''],
  [307, 'POST /moved', 'body'],
])('callHttp follows a %d with %s', async (status, line, body) => {
  const { url, requests } = await serve([status, { Location: '/moved' }], [204]);
  expect(await call({ method: 'POST', url, body: 'body', headers })).toMatchObject({ statusCode: 204, content: '' });
  expect(requests[1]).toMatchObject({ line, body, headers: { 'x-api-key': 'secret' } });
});

it('callHttp stops following redirects that never end', async () => {
  const { url, requests } = await serve([302, { Location: '/' }]);
  expect((await call({ method: 'GET', url })).statusCode).toBe(302);
  expect(requests).toHaveLength(11);
});

it.each([202, 302, 307])('callHttp takes no credentials to another origin after a %d', async (status) => {
  const other = await serve([202, { Location: '/job', 'Retry-After': '0' }], [200]);
  const { url } = await serve([status, { Location: other.url, 'Retry-After': '0' }]);
  expect((await call({ method: 'GET', url, headers })).statusCode).toBe(200);
  expect(other.requests.map(({ line }) => line)).toEqual(['GET /', 'GET /job']);
  expect(JSON.stringify(other.requests)).not.toContain('secret');
});

it('callHttp fails when no answer comes, or one that is too large', async () => {
  const { url } = await serve('hang up', [200, {}, 'x'.repeat(100_000)]);
  await expect(call({ method: 'GET', url })).rejects.toThrow('callHttp failed');
  await expect(call({ method: 'GET', url }, { limits: { maxValueBytes: 50_000 } })).rejects.toThrow('maxValueBytes');
});

it('callHttp refuses what is not an HTTP URL', async () => {
  await expect(call({ method: 'GET', url: 'data:,text' })).rejects.toThrow('request for callHttp');
});
