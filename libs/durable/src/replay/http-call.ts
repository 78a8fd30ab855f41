import { checked } from '@granary/core';
import { z } from 'zod';
import type { HttpRequest, HttpResponse, OrchestrationContext } from '../api/orchestration-context';
import type { Task } from '../api/task';

/** The activity that makes one request. No user's activity can have this name. */
export const HTTP_ACTIVITY = '(http)';

const DEFAULT_POLL_MS = 30_000;
const SHORTEST_POLL_MS = 100;
const LONGEST_POLL_MS = 365 * 24 * 3600_000;

const requestSchema = z.strictObject({
  method: z
    .string()
    .regex(/^[a-z]+$/i)
    .toUpperCase(),
  url: z.url({ protocol: /^https?$/ }),
  body: z.unknown().optional(),
  headers: z.record(z.string(), z.string()).default({}),
  enablePolling: z.boolean().default(true),
});

export type CheckedHttpRequest = z.infer<typeof requestSchema>;

export function parseHttpRequest(request: HttpRequest): CheckedHttpRequest {
  return checked(requestSchema, request, 'GRANARY_INVALID_ARGUMENT', 'request for callHttp');
}

/** Any header may be a credential, so none follows to another origin. */
export function redirected(request: CheckedHttpRequest, location: string): CheckedHttpRequest {
  const url = new URL(location, request.url);
  const headers = url.origin === new URL(request.url).origin ? request.headers : {};
  return parseHttpRequest({ ...request, url: url.href, headers });
}

export function* callUntilDone(
  ctx: OrchestrationContext,
  request: CheckedHttpRequest,
  send: (request: CheckedHttpRequest) => Task<HttpResponse>,
): Generator<Task, HttpResponse, unknown> {
  for (;;) {
    const response = yield* send(request);
    const { location, 'retry-after': retryAfter } = response.headers;
    if (response.statusCode !== 202 || !location || !request.enablePolling) return response;
    yield ctx.createTimer(pollDelayMs(retryAfter, ctx.currentUtcDateTime.getTime()));
    request = { ...redirected(request, location), method: 'GET', body: undefined };
  }
}

/** The header holds seconds or a date. */
function pollDelayMs(retryAfter = '', now: number): number {
  const delayMs = /^\d+(\.\d+)?$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now;
  return Number.isNaN(delayMs) ? DEFAULT_POLL_MS : Math.min(Math.max(delayMs, SHORTEST_POLL_MS), LONGEST_POLL_MS);
}
