import { gzipSync } from 'node:zlib';
import type { AppProcess } from './app-process';

export const TEA = { name: 'Green tea', priceCents: 450 };

export const gzipped = (events: unknown): Buffer => gzipSync(JSON.stringify(events));

export class ShopClient {
  constructor(readonly url: string) {}

  static async of(shop: AppProcess): Promise<ShopClient> {
    return new ShopClient((await shop.printed(/is ready at (http:\S+)\s/))[1]!);
  }

  async send(method: string, path: string, data?: object): Promise<{ status: number; body: unknown }> {
    const [type, body] = Buffer.isBuffer(data) ? ['gzip', new Uint8Array(data)] : ['json', JSON.stringify(data)];
    const reply = await fetch(this.url + path, { method, body, headers: { 'content-type': `application/${type}` } });
    return { status: reply.status, body: await reply.json() };
  }

  async get(path: string): Promise<unknown> {
    return (await this.send('GET', path)).body;
  }

  deposit(account: string, amountCents: unknown) {
    return this.send('POST', `/accounts/${account}/deposits`, { amountCents });
  }
}
