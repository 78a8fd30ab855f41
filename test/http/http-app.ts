import type { INestApplication, ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { DurableClient, GranaryModule, type GranaryOptions } from 'nestjs-granary';
import { GranaryHttpModule, type GranaryHttpOptions } from 'nestjs-granary/http';
import { eventually } from '../support/eventually';
import { afterTest } from '../support/test-hub';
import { broken, PROVIDERS } from './fixtures';

export const KEY = 'a-key-for-the-tests-alone';
export const BASE = '/runtime/webhooks/durabletask';
export const PLATFORMS = ['Express', 'Fastify'] as const;
export type Platform = (typeof PLATFORMS)[number];

export const adapterOf = (platform: Platform) => (platform === 'Express' ? new ExpressAdapter() : new FastifyAdapter());

/** Sends no credentials of its own accord. */
export async function send(method: string, url: string, body?: string | Buffer, headers: Record<string, string> = {}) {
  const response = await fetch(url, {
    method,
    body: body as RequestInit['body'],
    headers: { ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
  });
  const text = await response.text();
  return {
    status: response.status,
    headers: Object.fromEntries(response.headers),
    text,
    body: text && JSON.parse(text),
  };
}

export function refusal(status: number, Code: string, message = '') {
  return expect.objectContaining({ status, body: { Code, Message: expect.stringContaining(message) } });
}

interface Setup extends ModuleMetadata {
  granary?: GranaryOptions;
  http?: Partial<GranaryHttpOptions>;
  configure?: (app: INestApplication) => void;
}

/** An embedded hub with the management API, which is closed after the test. */
export class HttpApp {
  readonly client: DurableClient;

  private constructor(
    readonly app: INestApplication,
    readonly url: string,
  ) {
    this.client = app.get(DurableClient);
  }

  static async start(platform: Platform, { granary, http, configure, ...metadata }: Setup = {}): Promise<HttpApp> {
    const imports = [
      GranaryModule.forRoot({ hub: 'tests', database: 'sqlite::memory:', ...granary }),
      GranaryHttpModule.forRoot({ key: KEY, ...http }),
    ];
    const providers = [...PROVIDERS, ...(metadata.providers ?? [])];
    const module = { module: class AppModule {}, ...metadata, imports, providers };
    const app = await NestFactory.create(module, adapterOf(platform), { logger: false, abortOnError: false });
    configure?.(app);
    await app.listen(0, '127.0.0.1');
    afterTest(() => app.close());
    return new HttpApp(app, await app.getUrl());
  }

  /** A request to the management API, with the key. */
  api(method: string, path: string, body?: string | Buffer, headers?: Record<string, string>) {
    return send(method, `${this.url}${BASE}/${path}`, body, { authorization: `Bearer ${KEY}`, ...headers });
  }

  /** Starts an instance that waits for the event `answer`, and gives its links. */
  async waiting(id: string) {
    const { body } = await this.api('POST', `orchestrators/approval/${encodeURIComponent(id)}`);
    await this.reaches(id, 'Running');
    return body;
  }

  async completed(instanceId: string, input?: unknown): Promise<void> {
    await this.client.run('echo', { instanceId, input });
  }

  async failed(id: string) {
    broken.add(id);
    const { body } = await this.api('POST', `orchestrators/fragile/${id}`, JSON.stringify(id));
    await this.reaches(id, 'Failed');
    broken.delete(id);
    return body;
  }

  reaches(id: string, runtimeStatus: string): Promise<void> {
    return eventually(async () => expect(await this.client.getStatus(id)).toMatchObject({ runtimeStatus }));
  }

  /** All that the hub holds. */
  async contents() {
    const instances = (await this.client.getStatusAll()).map(({ lastUpdatedTime, ...status }) => status);
    return { instances, entities: await this.client.listEntities({ fetchState: true }) };
  }
}
