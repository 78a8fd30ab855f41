import { Injectable } from '@nestjs/common';
import { Activity, type ActivityContext } from 'nestjs-granary';
import { FOREIGN_WINDOW } from '../../libs/durable/src/activities/foreign-executor';
import { DISPATCH_WINDOW } from '../../libs/durable/src/activities/lane';
import { MAX_IDLE_RESIDENTS } from '../../libs/durable/src/hosting/orchestrations';
import { GranaryLifecycle } from '../../libs/nest/src/granary.lifecycle';
import { type NatsServer, startNats } from '../../tools/servers';
import { Call, Spread } from '../fixtures/calling';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { runSql } from '../support/sql';
import { logged, TestHub } from '../support/test-hub';
import { startCall, untilWaiting } from './call';

@Injectable()
class Latecomer {
  runs = 0;

  @Activity('late')
  late(_: unknown, { attempt }: ActivityContext): number {
    this.runs++;
    return attempt;
  }
}

let hub: TestHub;
// A subscriber to everything would keep the requests of other test files from bouncing.
let server: NatsServer;
beforeAll(async () => void (server = await startNats()));
afterAll(() => server.stop());
beforeEach(async () => void (hub = await TestHub.create({ nats: server.url })));

async function serveAsForeigner(): Promise<void> {
  (await hub.connect()).subscribe(`${hub.name}.activity.late`, {
    callback: (_, request) => void request.respond(request.headers!.get('Granary-Attempt')),
  });
}

describe.each([
  ["one of Granary's workers", () => hub.client([Latecomer])],
  ['a foreign worker', serveAsForeigner],
])('work that nobody hosts, until %s comes,', (_, arrive) => {
  it('waits visibly, however wide it is', async () => {
    const { client } = await hub.silo([Spread]);
    const id = await client.startNew(Spread, { input: { name: 'late', inputs: range(20) } });
    await untilWaiting(client, id, 'late');
    expect(logged.filter((line) => line.includes('No worker takes the activity "late"'))).toHaveLength(1);
    await arrive();
    expect(await client.waitForCompletion(id)).toEqual(range(20).map(() => 1));
  });

  it('waits visibly, and beyond its timeout, while someone subscribes to everything', async () => {
    const [{ client }, nats] = await Promise.all([hub.silo([Call]), hub.connect()]);
    let sightings = 0;
    nats.subscribe('>', {
      callback: (_, { subject }) => void (sightings += +(subject === `${hub.name}.activity.late`)),
    });
    await nats.flush();
    const id = await startCall(client, 'late', 1, { timeout: '2s' });
    await eventually(() => expect(sightings).toBeGreaterThan(1));
    await untilWaiting(client, id, 'late');
    await arrive();
    expect(await client.waitForCompletion(id)).toBe(1);
  });
});

it('work that only a watcher has seen shows as waiting, and goes to a worker long before its timeout', async () => {
  const [{ client }, nats] = await Promise.all([hub.silo([Call]), hub.connect()]);
  nats.subscribe(`${hub.name}.>`, { callback: () => undefined });
  await nats.flush();
  const id = await startCall(client, 'late', 1, { timeout: '1h' });
  await untilWaiting(client, id, 'late');
  await hub.client([Latecomer]);
  expect(await client.waitForCompletion(id)).toBe(1);
});

it('instances beyond the dispatch window wait in the database, and all finish', async () => {
  const { client, app } = await hub.silo([Call], { lease: '30s' });
  // While a bounce is late, a whole window of requests goes out, and those keep their places when they come back.
  const bound = DISPATCH_WINDOW + FOREIGN_WINDOW + MAX_IDLE_RESIDENTS;
  const total = bound - FOREIGN_WINDOW + 1000;
  for (let started = 0; started < total; started += 1000)
    await Promise.all(range(1000).map(() => startCall(client, 'late')));
  const [host] = app.get(GranaryLifecycle).runtime!.durable.orchestrations!.hosts.values();
  await eventually(() => expect(host!.residents.size).toBeLessThanOrEqual(bound), 30_000);

  const worker = await hub.client([Latecomer]);
  const query = "SELECT COUNT(*) AS count FROM granary_instances WHERE hub = ? AND status = 'Completed'";
  await eventually(() => expect(worker.app.get(Latecomer).runs).toBeGreaterThanOrEqual(total), 90_000);
  await eventually(async () => expect(await runSql(hub.databaseUrl, query, [hub.name])).toEqual([{ count: total }]));
  expect(worker.app.get(Latecomer).runs).toBe(total);
  expect(host!.residents.size).toBe(0);
}, 180_000);
