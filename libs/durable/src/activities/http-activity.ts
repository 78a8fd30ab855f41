import { GranaryError, type Limits } from '@granary/core';
import type { HttpResponse } from '../api/orchestration-context';
import { type CheckedHttpRequest, HTTP_ACTIVITY, redirected } from '../replay/http-call';
import { type ActivityDefinition, DEFAULT_ACTIVITY_TIMEOUT_MS } from './work';

const CONCURRENCY = 256;
const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** The one request behind each step of `callHttp`. It runs on the instance's own silo. */
export function httpActivity({ maxValueBytes }: Limits): ActivityDefinition {
  return {
    name: HTTP_ACTIVITY,
    timeoutMs: DEFAULT_ACTIVITY_TIMEOUT_MS,
    concurrency: CONCURRENCY,
    async invoke(input, { signal }): Promise<HttpResponse> {
      const response = await follow(input as CheckedHttpRequest, signal);
      const content = await new Response(response.body?.pipeThrough(atMost(maxValueBytes))).text();
      const headers = Object.fromEntries(response.headers);
      // The orchestrator does not know where the redirects have led.
      if (response.status === 202 && headers.location) headers.location = new URL(headers.location, response.url).href;
      return { statusCode: response.status, content, headers };
    },
  };
}

/** `fetch` would take headers such as an API key along to another origin. */
async function follow(request: CheckedHttpRequest, signal: AbortSignal): Promise<Response> {
  for (let redirects = 0; ; redirects++) {
    const response = await send(request, signal);
    const location = response.headers.get('location');
    if (!REDIRECTS.has(response.status) || !location || redirects === MAX_REDIRECTS) return response;
    await response.body?.cancel();
    const becomesGet = response.status === 303 || (response.status < 303 && request.method === 'POST');
    request = { ...redirected(request, location), ...(becomesGet && { method: 'GET', body: undefined }) };
  }
}

function send({ method, url, body, headers: given }: CheckedHttpRequest, signal: AbortSignal): Promise<Response> {
  const headers = new Headers(given);
  const isJson = body !== undefined && typeof body !== 'string' && !Buffer.isBuffer(body);
  if (isJson && !headers.has('content-type')) headers.set('content-type', 'application/json');
  return fetch(url, { method, headers, body: isJson ? JSON.stringify(body) : body, redirect: 'manual', signal });
}

function atMost(limit: number): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller): void {
      if ((bytes += chunk.length) <= limit) return controller.enqueue(chunk);
      throw new GranaryError(
        'GRANARY_VALUE_TOO_LARGE',
        `The response has more than ${limit} bytes (limits.maxValueBytes).`,
      );
    },
  });
}
