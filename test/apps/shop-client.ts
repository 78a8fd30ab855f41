import { gzipSync } from 'node:zlib';
import { eventually } from '../support/eventually';
import type { AppProcess } from './app-process';

export const KEY = 'a-key-for-the-tests-of-the-shop-only';
export const TEA = { name: 'Green tea', priceCents: 450 };

export const gzipped = (events: unknown): Buffer => gzipSync(JSON.stringify(events));

export const orderOf = (accountId: string, quantities: Record<string, number>, postcode = '12345') => ({
  accountId,
  address: { street: '1 Mill Lane', postcode },
  lines: Object.entries(quantities).map(([sku, quantity]) => ({ sku, quantity })),
});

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

  /** Waits until a GET gives at least these fields, and gives its whole answer. */
  shows(path: string, expected: object): Promise<Record<string, string>> {
    return eventually(async () => {
      const answer = await this.get(path);
      expect(answer).toMatchObject(expected);
      return answer as Record<string, string>;
    }, 60_000);
  }

  async stockUp(sku: string, priceCents: number, units: number): Promise<void> {
    await this.send('PUT', `/products/${sku}`, { name: sku, priceCents });
    await this.send('POST', '/deliveries', gzipped([{ id: sku, sku, units }]));
    await this.shows(`/stock/${sku}`, { available: units });
  }

  /** An account's balance, and then the stock of each SKU. */
  async books(account: string, ...skus: string[]): Promise<number[]> {
    const { balanceCents } = (await this.get(`/accounts/${account}`)) as { balanceCents: number };
    const levels = (await Promise.all(skus.map((sku) => this.get(`/stock/${sku}`)))) as { available: number }[];
    return [balanceCents, ...levels.map(({ available }) => available)];
  }

  deposit(account: string, amountCents: unknown) {
    return this.send('POST', `/accounts/${account}/deposits`, { amountCents });
  }
}
