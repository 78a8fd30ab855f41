import { gzipSync } from 'node:zlib';
import { Reminders } from 'nestjs-granary';
import { Account } from '../accounts/account.grain';
import type { Tour } from './tour';

const TEA = { name: 'Green tea', priceCents: 500 };

export async function tourGrains(tour: Tour): Promise<void> {
  tour.say('Each account is a grain: it runs one call at a time. Alice has 1,000 cents; 20 withdrawals of 300 race.');
  await tour.send('POST', '/accounts/alice/deposits', { amountCents: 1000 });
  const withdraw = (): Promise<Response> => tour.send('POST', '/accounts/alice/withdrawals', { amountCents: 300 });
  const replies = await Promise.all(Array.from({ length: 20 }, withdraw));
  const count = (wanted: number): number => replies.filter(({ status }) => status === wanted).length;
  tour.show('withdrawals', { paid: count(201), refused: count(409) }, { paid: 3, refused: 17 });
  tour.show('GET /accounts/alice', await tour.get('/accounts/alice'), { balanceCents: 100, statements: [] });
}

export async function tourWorkers(tour: Tour): Promise<void> {
  tour.say(
    "A pool of workers unpacks the warehouse's gzipped events and signals each SKU's grain. A repeat is dropped.",
  );
  const deliveries = [
    { id: 'delivery-1', sku: 'tea', units: 40 },
    { id: 'delivery-1', sku: 'tea', units: 40 },
    { id: 'delivery-2', sku: 'tea', units: 2 },
  ];
  await tour.send('POST', '/deliveries', gzipSync(JSON.stringify(deliveries)));
  await tour.showSoon('/stock/tea', { available: 42 });

  tour.say('Workers cache products. A new price drops the copies, by broadcast.');
  for (const product of [{ ...TEA, priceCents: 450 }, TEA]) {
    await tour.send('PUT', '/products/tea', product);
    tour.show('GET /products/tea', await tour.get('/products/tea'), product);
  }

  tour.say('A worker counted those two views in memory. Its timer flushes them into one total.');
  await tour.showSoon('/views', { views: 2 });
}

export async function tourReminders(tour: Tour): Promise<void> {
  tour.say('Alice fills her cart, which sets a reminder to empty it: after a second here, in place of 30 minutes.');
  const cart = await (await tour.send('PUT', '/carts/alice/lines/tea', { quantity: 2 })).json();
  tour.show('PUT /carts/alice/lines/tea', cart, { lines: [{ sku: 'tea', quantity: 2, ...TEA }], totalCents: 1000 });

  tour.say(
    'The shop stops and starts again. Her money and her monthly statement are still there, and the cart expires.',
  );
  await tour.stop();
  await tour.start();
  tour.show('GET /accounts/alice', await tour.get('/accounts/alice'), { balanceCents: 100, statements: [] });
  const statement = await tour.app.get(Reminders).get({ type: Account, key: 'alice', name: 'statement' });
  tour.show('the reminder "statement"', statement?.cron, '0 0 1 * *');
  await tour.showSoon('/carts/alice', { lines: [], totalCents: 0 });
}
