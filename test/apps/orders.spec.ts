import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { AppProcess, killApps } from './app-process';
import { KEY, orderOf, ShopClient } from './shop-client';

jest.setTimeout(120_000);
afterAll(killApps);

describe('orders on NATS and MySQL', () => {
  let app: AppProcess, worker: AppProcess, notifier: AppProcess;
  let shop: ShopClient;

  const place = (id: string, ...order: Parameters<typeof orderOf>) =>
    shop.send('PUT', `/orders/${id}`, orderOf(...order));

  async function historyOf(id: string): Promise<{ EventType: string; FunctionName?: string; Name?: string }[]> {
    const status = await shop.get(`/runtime/webhooks/durabletask/instances/order-${id}?showHistory=true&code=${KEY}`);
    return (status as { historyEvents: [] }).historyEvents;
  }

  async function ready(): Promise<void> {
    [shop] = await Promise.all([ShopClient.of(app), worker.ready(), notifier.ready()]);
  }

  beforeAll(async () => {
    const hub = await TestHub.create();
    const onNats = { GRANARY_HUB: hub.name, GRANARY_NATS: hub.natsUrl };
    const timing = { APPROVAL_ESCALATION_MS: '200', TRACKING_INTERVAL_MS: '100' };
    app = AppProcess.of('shop', { ...onNats, ...timing, GRANARY_DATABASE: hub.databaseUrl, GRANARY_KEY: KEY });
    worker = AppProcess.of('worker', onNats);
    notifier = AppProcess.of('notifier', onNats);
    await ready();
  });

  it('answers 202 with links, which give the outcome and hold no key', async () => {
    await Promise.all([shop.stockUp('tea', 450, 10), shop.deposit('alice', 5000)]);
    const reply = await fetch(`${shop.url}/orders/linked`, {
      method: 'PUT',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(orderOf('alice', { tea: 2 })),
    });
    const links = (await reply.json()) as { statusQueryGetUri: string };
    expect([reply.status, reply.headers.get('location')]).toEqual([202, links.statusQueryGetUri]);
    expect(JSON.stringify(links)).not.toContain(KEY);
    await new ShopClient('').shows(links.statusQueryGetUri, { output: { stage: 'shipped', totalCents: 1400 } });
    expect(await shop.books('alice', 'tea')).toEqual([3600, 8]);
  });

  it('charges once for an order that is sent many times, and refuses another under its id', async () => {
    await Promise.all([shop.stockUp('rice', 100, 10), shop.deposit('bob', 5000)]);
    const replies = await Promise.all(range(5).map(() => place('repeated', 'bob', { rice: 1 })));
    await shop.shows('/orders/repeated', { stage: 'shipped' });
    replies.push(await place('repeated', 'bob', { rice: 1 }), await place('repeated', 'bob', { rice: 2 }));
    expect(replies.map(({ status }) => status)).toEqual([202, 202, 202, 202, 202, 202, 409]);
    expect(await shop.books('bob', 'rice')).toEqual([4500, 9]);
  });

  it.each([
    [1, 'post', 400],
    [6, 'courier', 820],
    [50, 'freight', 1500],
  ])('ships %i units with the cheapest of the three carriers', async (units, carrier, shippingCents) => {
    await Promise.all([shop.stockUp(carrier, 1, 50), shop.deposit('carol', 2000)]);
    await place(carrier, 'carol', { [carrier]: units });
    await shop.shows(`/orders/${carrier}`, { carrier, totalCents: units + shippingCents });
    const quotes = (await historyOf(carrier)).filter(({ FunctionName }) => FunctionName === 'carriers.quote');
    expect(quotes).toHaveLength(3);
  });

  it.each([
    ['stock', { jam: 1, oil: 6 }, '12345', 'Only 5 of "oil-stock" are in stock.'],
    ['money', { jam: 5, oil: 5 }, '12345', 'The balance is only 1500 cents.'],
    ['address', { jam: 1, oil: 1 }, '00000', 'There is no postcode 00000.'],
  ])('gives everything back when the %s will not do', async (id, { jam, oil }, postcode, reason) => {
    const skus = [`jam-${id}`, `oil-${id}`] as const;
    await Promise.all([...skus.map((sku) => shop.stockUp(sku, 100, 5)), shop.deposit(id, 1500)]);
    await place(id, id, { [skus[0]]: jam, [skus[1]]: oil }, postcode);
    await shop.shows(`/orders/${id}`, { stage: 'refused', reason });
    expect(await shop.books(id, ...skus)).toEqual([1500, 5, 5]);
    expect(await shop.get(`/sales/${skus[0]}`)).toEqual({ units: 0, cents: 0 });
  });

  it('either ships an order or gives everything back, wherever its cancels land', async () => {
    await Promise.all([shop.stockUp('salt', 100, 100), shop.deposit('dan', 50_000)]);
    const ends = await Promise.all(
      range(12).map(async (n) => {
        await place(`canceled-${n}`, 'dan', { salt: 1 }, n % 2 ? '12345' : '00000');
        // Each look lets the order get a little further before its first cancel.
        for (let looks = 0; looks < n; looks++) await shop.get(`/orders/canceled-${n}`);
        return eventually(async () => {
          expect((await shop.send('POST', `/orders/canceled-${n}/cancellation`)).status).toBe(410);
          return (await shop.get(`/orders/canceled-${n}`)) as { stage?: string; runtimeStatus?: string };
        }, 60_000);
      }),
    );
    for (const end of ends) expect(end.stage ?? end.runtimeStatus).toMatch(/^(shipped|refused|Canceled)$/);
    const shipped = ends.filter(({ stage }) => stage === 'shipped').length;
    expect(await shop.books('dan', 'salt')).toEqual([50_000 - 500 * shipped, 100 - shipped]);
  });

  it('checks a parcel less and less often, soon again once it moves, and tells its customer', async () => {
    const { trackingNumber } = await shop.shows('/orders/linked', { stage: 'shipped' });
    for (const [status, next] of [
      ['booked', 'in-transit'],
      ['in-transit', 'delivered'],
    ]) {
      await shop.shows('/orders/linked/tracking', { status, intervalMs: 800 });
      const checks = new RegExp(`order-linked:tracking\\] The parcel is ${status}\\. .* in (\\d+) ms`, 'g');
      const intervals = () => [...app.output.matchAll(checks)].map((match) => Number(match[1]));
      await eventually(() => expect(intervals().slice(0, 5)).toEqual([100, 200, 400, 800, 800]));
      await shop.send('PUT', `/parcels/${trackingNumber}`, { status: next });
      await notifier.printed(new RegExp(`To alice: Your parcel ${trackingNumber} is ${next}\\. \\(\\S+:\\d+\\)`));
    }
    await eventually(async () => expect(await shop.get('/orders/linked/tracking')).toEqual({ status: 'delivered' }));
  });

  it('takes nothing for a large order that is denied or canceled', async () => {
    await Promise.all([shop.stockUp('gold', 200_000, 5), shop.deposit('erin', 500_000)]);
    for (const id of ['denied', 'withdrawn']) {
      await place(id, 'erin', { gold: 1 });
      await shop.shows(`/orders/${id}/approval`, { waitingFor: 'director' });
    }
    await shop.send('POST', '/orders/denied/approval', { approved: false });
    await shop.send('POST', '/orders/withdrawn/cancellation');
    await shop.shows('/orders/denied', { stage: 'refused', reason: 'The approval was denied.' });
    await shop.shows('/orders/withdrawn', { runtimeStatus: 'Canceled' });
    await shop.shows('/orders/withdrawn/approval', { runtimeStatus: 'Terminated' });
    expect((await shop.send('POST', '/orders/withdrawn/approval', { approved: true })).status).toBe(410);
    expect(await shop.books('erin', 'gold')).toEqual([500_000, 5]);
  });

  it('escalates an approval, and moves all money exactly once through a kill of every process', async () => {
    await Promise.all([shop.stockUp('flour', 100, 30), shop.deposit('fay', 50_000)]);
    await place('large', 'erin', { gold: 2 });
    await notifier.printed(/To manager: Please decide on order-large[^]*To director: Please decide on order-large/);
    await Promise.all(range(40).map((n) => place(`rush-${n}`, 'fay', { flour: 1 })));
    await Promise.all([app, worker, notifier].map((each) => each.stop('SIGKILL')));

    for (const each of [app, worker, notifier]) each.launch();
    await ready();
    expect((await shop.send('POST', '/orders/large/approval', { approved: true })).status).toBe(202);
    await shop.shows('/orders/large', { stage: 'shipped', totalCents: 400_500 });
    expect(await shop.books('erin', 'gold')).toEqual([99_500, 3]);
    expect(notifier.output).not.toContain('To manager: Please decide on order-large');

    const stages = [];
    for (const n of range(40))
      stages.push((await shop.shows(`/orders/rush-${n}`, { stage: expect.any(String) })).stage);
    expect(stages.filter((stage) => stage === 'shipped')).toHaveLength(30);
    expect(await shop.books('fay', 'flour')).toEqual([35_000, 0]);
    await shop.shows('/sales/flour', { units: 30, cents: 3000 });
  });
});

describe('orders in a shop without servers', () => {
  let app: AppProcess;
  let shop: ShopClient;

  beforeAll(async () => {
    app = AppProcess.of('shop', { APPROVAL_ESCALATION_MS: '50', APPROVAL_DECISION_MS: '50' });
    shop = await ShopClient.of(app);
  });

  it('refuses a large order that nobody decides on', async () => {
    await shop.stockUp('gold', 200_000, 1);
    await shop.send('PUT', '/orders/ignored', orderOf('alice', { gold: 1 }));
    await shop.shows('/orders/ignored', { stage: 'refused', reason: 'The approval was not given in time.' });
    await app.printed(/To manager: Please decide[^]*To director: Please decide/);
  });

  it('refuses an unknown product', async () => {
    await shop.send('PUT', '/orders/unknown', orderOf('alice', { nothing: 1 }));
    await shop.shows('/orders/unknown', { stage: 'refused', reason: 'There is no product "nothing".' });
  });

  it.each([{}, { gold: 0 }, { gold: -1 }] as Record<string, number>[])(
    'starts nothing for the lines %j',
    async (lines) => {
      expect((await shop.send('PUT', '/orders/bad', orderOf('alice', lines))).status).toBe(400);
      expect((await shop.send('GET', '/orders/bad')).status).toBe(404);
    },
  );

  it('prints the key that it has made up, which opens the management API', async () => {
    const [, key] = await app.printed(/The management key is (\S+)\s/);
    const list = (code?: string) => shop.send('GET', `/runtime/webhooks/durabletask/instances?code=${code}`);
    expect([(await list(key)).status, (await list('wrong')).status]).toEqual([200, 401]);
  });
});
