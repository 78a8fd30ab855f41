import type { OrderOutcome } from '../orders/order';
import type { Tour } from './tour';

type Shipped = Extract<OrderOutcome, { stage: 'shipped' }>;

export async function tourOrder(tour: Tour): Promise<void> {
  tour.say('The async HTTP API: Bob has 5,000 cents, and sends his order twice. He gets 202 and a link to its status.');
  await tour.send('POST', '/accounts/bob/deposits', { amountCents: 5000 });
  const replies = await Promise.all([1, 2].map(() => place(tour, 'first', 6)));
  tour.show(
    'PUT /orders/first',
    replies.map(({ status }) => status),
    [202, 202],
  );

  tour.say('Fan-out and fan-in: three carriers quote at once. For six units the courier is the cheapest, at 820.');
  const { carrier, totalCents } = (await outcomeAt(tour, replies[0]!)) as Shipped;
  tour.show('GET <the link>', { carrier, totalCents }, { carrier: 'courier', totalCents: 3820 });

  tour.say('Function chaining: the order has reserved the stock, charged the account and booked the parcel, once.');
  await showBooks(tour);
}

export async function tourTracking(tour: Tour): Promise<void> {
  tour.say('A monitor polls the carrier. While the parcel does not move, its interval grows from 50 ms to 400 ms.');
  await tour.showSoon('/orders/first/tracking', { status: 'booked', intervalMs: 400 });
  const { trackingNumber } = (await tour.get('/orders/first')) as Shipped;
  await tour.send('PUT', `/parcels/${trackingNumber}`, { status: 'delivered' });
  await tour.showSoon('/orders/first/tracking', { status: 'delivered' });
}

export async function tourCompensation(tour: Tour): Promise<void> {
  tour.say("Compensation: the carrier refuses the next order's address after Bob has paid. Money and stock go back.");
  const outcome = await outcomeAt(tour, await place(tour, 'second', 1, '00000'));
  tour.show('GET <the link>', outcome, { stage: 'refused', reason: 'There is no postcode 00000.' });
  await showBooks(tour);
}

export async function tourApproval(tour: Tour): Promise<void> {
  tour.say('Human approval: a large order waits for the manager and, after half a second here, for the director.');
  await tour.send('POST', '/accounts/bob/deposits', { amountCents: 201_300 });
  await tour.send('PUT', '/products/tea', { name: 'Rare tea', priceCents: 100_400 });
  await place(tour, 'third', 2);
  await tour.showSoon('/orders/third/approval', { waitingFor: 'director' });

  tour.say('The shop stops and starts again. The director approves, and the order goes on from where it was.');
  await tour.stop();
  await tour.start();
  await tour.send('POST', '/orders/third/approval', { approved: true });
  await tour.showSoon('/stock/tea', { available: 34 });

  tour.say('An aggregating entity has added up the two orders that shipped.');
  await tour.showSoon('/sales/tea', { units: 8, cents: 203_800 });
  tour.show('GET /accounts/bob', await tour.get('/accounts/bob'), { balanceCents: 1180, statements: [] });
}

function place(tour: Tour, id: string, quantity: number, postcode = '12345'): Promise<Response> {
  const address = { street: '1 Mill Lane', postcode };
  return tour.send('PUT', `/orders/${id}`, { accountId: 'bob', address, lines: [{ sku: 'tea', quantity }] });
}

/** The link answers 202 until the order has ended. */
async function outcomeAt(tour: Tour, accepted: Response): Promise<OrderOutcome> {
  const reply = await tour.poll(
    () => fetch(accepted.headers.get('location')!),
    ({ status }) => status !== 202,
  );
  return ((await reply.json()) as { output: OrderOutcome }).output;
}

/** As they stand after the first order. */
async function showBooks(tour: Tour): Promise<void> {
  tour.show('GET /stock/tea', await tour.get('/stock/tea'), { available: 36 });
  tour.show('GET /accounts/bob', await tour.get('/accounts/bob'), { balanceCents: 1180, statements: [] });
}
