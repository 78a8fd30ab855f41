import { connect, headers, type NatsConnection } from 'nats';
import { eventually } from '../support/eventually';
import { TestHub } from '../support/test-hub';
import { AppProcess, killApps } from './app-process';
import { gzipped, KEY, ShopClient, TEA } from './shop-client';

jest.setTimeout(120_000);

describe('the apps on NATS and MySQL', () => {
  let hub: TestHub;
  let nats: NatsConnection;
  let shops: AppProcess[], workers: AppProcess[], notifier: AppProcess, reminderService: AppProcess;
  let one: ShopClient, two: ShopClient;

  const everyApp = () => [...shops, ...workers, notifier, reminderService];
  const request = async (path: string, body: string) =>
    (await nats.request(`${hub.name}.${path}`, body, { timeout: 30_000 })).json();

  async function ready(): Promise<void> {
    await Promise.all(everyApp().map((app) => app.ready()));
    [one, two] = await Promise.all([ShopClient.of(shops[0]!), ShopClient.of(shops[1]!)]);
  }

  beforeAll(async () => {
    hub = await TestHub.create();
    nats = await connect({ servers: hub.natsUrl });
    const onNats = { GRANARY_HUB: hub.name, GRANARY_NATS: hub.natsUrl };
    const onMysql = { ...onNats, GRANARY_DATABASE: `${hub.databaseUrl}?allowPublicKeyRetrieval=true` };
    shops = [1, 2].map(() => AppProcess.of('shop', { ...onMysql, GRANARY_KEY: KEY, CART_LIFETIME_SECONDS: '1' }));
    workers = [1, 2].map(() => AppProcess.of('worker', onNats));
    notifier = AppProcess.of('notifier', { ...onNats, DIGEST_CRON: '* * * * * *' });
    reminderService = AppProcess.of('reminder-service', onMysql);
    await ready();
  });

  afterAll(() => Promise.all([nats.close(), killApps()]));

  it('lets no overdraft through two shops', async () => {
    await one.deposit('alice', 1000);
    const withdraw = (shop: ShopClient) => shop.send('POST', '/accounts/alice/withdrawals', { amountCents: 300 });
    const replies = await Promise.all([one, two, one, two, one, two].map(withdraw));
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 201, 201, 409, 409, 409]);
    expect(await two.get('/accounts/alice')).toMatchObject({ balanceCents: 100 });
  });

  it("checks a plain NATS client's amounts too", async () => {
    expect(await request('grain.account.bob.deposit', '-5')).toMatchObject({ error: { code: 'BadRequestException' } });
    expect(await request('grain.account.bob.deposit', '5')).toBe(5);
  });

  it('routes published batches to the stock grains, and drops a repeated event', async () => {
    const binary = headers();
    binary.set('Content-Type', 'application/octet-stream');
    const subject = `${hub.name}.grain.delivery-unpacker.0.unpack`;
    const first = { id: 'first', sku: 'tea', units: 40 };
    await nats.request(subject, gzipped([first]), { headers: binary, timeout: 30_000 });
    const batch = [first, { id: 'second', sku: 'tea', units: 2 }, { id: 'third', sku: 'rice', units: 7 }];
    nats.publish(subject, gzipped(batch), { headers: binary });
    await eventually(async () => {
      expect([await one.get('/stock/tea'), await two.get('/stock/rice')]).toEqual([
        { available: 42 },
        { available: 7 },
      ]);
    });
  });

  it("drops every worker's cached price, sums their views, and tells the notifier", async () => {
    for (const product of [{ ...TEA, priceCents: 999 }, TEA]) {
      await one.send('PUT', '/products/tea', product);
      const seen = await Promise.all(Array.from({ length: 20 }, () => two.get('/products/tea')));
      expect(seen).toEqual(Array(20).fill(product));
    }
    await eventually(async () => expect(await one.get('/views')).toEqual({ views: 40 }));
    await notifier.printed(/Digest for \S+Z: 40 product view/);
  });

  it('keeps money and reminders through a kill of every process', async () => {
    expect(await reminderService.stop('SIGTERM')).toBe(0);
    await one.send('PUT', '/products/rice', { name: 'Rice', priceCents: 300 });
    expect((await one.send('PUT', '/carts/carol/lines/rice', { quantity: 2 })).body).toMatchObject({ totalCents: 600 });
    await two.deposit('carol', 4200);
    await Promise.all(everyApp().map((app) => app.stop('SIGKILL')));

    for (const app of everyApp()) app.launch();
    await ready();
    expect(await one.get('/accounts/carol')).toMatchObject({ balanceCents: 4200 });
    await eventually(async () => expect(await two.get('/carts/carol')).toEqual({ lines: [], totalCents: 0 }));
    await notifier.printed(/Digest for/);
  });

  it('stops each app cleanly, and the workers flush their views as they go', async () => {
    const { views } = (await one.get('/views')) as { views: number };
    await one.send('PUT', '/products/tea', TEA);
    await Promise.all(Array.from({ length: 10 }, () => two.get('/products/tea')));
    expect(await Promise.all(workers.map((worker) => worker.stop('SIGINT')))).toEqual([0, 0]);
    await eventually(async () => expect(await one.get('/views')).toEqual({ views: views + 10 }));
    const others = [...shops, notifier, reminderService];
    expect(await Promise.all(others.map((app) => app.stop('SIGINT')))).toEqual([0, 0, 0, 0]);
  });
});
