import { deepStrictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { INestApplication } from '@nestjs/common';

const PATIENCE_MS = 20_000;

/** Runs the shop, talks to it over HTTP, and narrates. */
export class Tour {
  app!: INestApplication;

  constructor(private readonly startShop: () => Promise<INestApplication>) {}

  async start(): Promise<void> {
    this.app = await this.startShop();
  }

  stop(): Promise<void> {
    return this.app.close();
  }

  say(text: string): void {
    console.log(`\n${text}`);
  }

  /** Prints a result, and fails unless it is the expected one. */
  show(label: string, actual: unknown, expected: unknown): void {
    console.log(`  ${label.padEnd(32)} ${JSON.stringify(actual)}`);
    deepStrictEqual(actual, expected);
  }

  /** As `show`, for a GET whose answer may take a moment to come about. */
  async showSoon(path: string, expected: unknown): Promise<void> {
    const actual = await this.poll(
      () => this.get(path),
      (answer) => isDeepStrictEqual(answer, expected),
    );
    this.show(`GET ${path}`, actual, expected);
  }

  /** Gives the first answer that is final or, when patience runs out, the last. */
  async poll<T>(ask: () => Promise<T>, isFinal: (answer: T) => boolean): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS;
    let answer;
    while (!isFinal((answer = await ask())) && Date.now() < deadline) await sleep(50);
    return answer;
  }

  async get(path: string): Promise<unknown> {
    return (await this.send('GET', path)).json();
  }

  async send(method: string, path: string, body?: object): Promise<Response> {
    const [type, data] = Buffer.isBuffer(body) ? ['gzip', new Uint8Array(body)] : ['json', JSON.stringify(body)];
    const headers = { 'content-type': `application/${type}` };
    return fetch(`${await this.app.getUrl()}${path}`, { method, headers, body: data });
  }
}
