import type { IncomingMessage, ServerResponse } from 'node:http';
import { GranaryError } from '@granary/core';
import { headersOf, type Reply } from './reply';

/** Express's or Fastify's request. Their `protocol` and `host` follow the app's trust in proxies. */
export interface PlatformRequest {
  readonly headers: IncomingMessage['headers'];
  readonly protocol?: string;
  readonly host?: string;
}

/** Express's response, Fastify's reply or, in a middleware on Fastify, Node's own response. */
export type PlatformResponse = object;

interface ResponseMembers {
  raw?: ServerResponse;
  request?: PlatformRequest;
  req: PlatformRequest;
  status?(status: number): unknown;
  header(name: string, value: string): unknown;
  send(body?: string): unknown;
}

export function rawResponseOf(response: PlatformResponse): ServerResponse {
  return (response as ResponseMembers).raw ?? (response as ServerResponse);
}

export function requestOf(response: PlatformResponse): PlatformRequest {
  const { request, req } = Object(response) as ResponseMembers;
  if (request ?? req) return request ?? req;
  throw new GranaryError('GRANARY_INVALID_SETUP', "DurableHttp takes the route's response, from @Res().");
}

/** Sends through the platform, so that the headers and hooks of the app's own route apply. */
export function sendThrough(response: PlatformResponse, reply: Reply): void {
  const platform = response as ResponseMembers;
  if (!platform.status) return sendRaw(rawResponseOf(response), reply);
  platform.status(reply.status);
  for (const [name, value] of Object.entries(headersOf(reply))) platform.header(name, value);
  platform.send(reply.body);
}

export function sendRaw(response: ServerResponse, reply: Reply): void {
  const body = Buffer.from(reply.body ?? '');
  response.writeHead(reply.status, { ...headersOf(reply), 'Content-Length': body.length });
  response.end(body);
}
