import type { NatsConnection } from 'nats';
import type { Sink } from '../fixtures/flooded-silo';
import { eventually } from '../support/eventually';
import { TestHub } from '../support/test-hub';
import { KIB, MIB, REFUSED, spawnCapped, watchLeases } from './flood';

const LARGE = JSON.stringify('x'.repeat(500 * KIB));
// Parsed, it is twenty times as large.
const DENSE = JSON.stringify(Array.from({ length: 100_000 }, () => ({})));

/** Sends requests without waiting for their answers, and counts those by how they have ended. */
async function flood(nats: NatsConnection, count: number, subjectOf: (index: number) => string, body: string) {
  const ends = { done: 0, refused: 0, others: [] as string[] };
  const reply = `answers.${subjectOf(0)}`;
  nats.subscribe(reply, {
    callback: (_, answer) => {
      if (!answer.headers?.get('Nats-Service-Error')) ends.done++;
      else if (answer.string().includes(REFUSED)) ends.refused++;
      else ends.others.push(answer.string());
    },
  });
  const [data, burst] = [Buffer.from(body), Math.ceil(MIB / (body.length + 200))];
  for (let index = 0; index < count; index++) {
    nats.publish(subjectOf(index), data, { reply });
    // The broker cuts off a subscriber that falls 64 MiB behind, and its messages would get no answer.
    if (index % burst === 0)
      await nats.request(subjectOf(0).replace(/\..*/, '.grain.sink.probe.count'), '', { timeout: 30_000 });
  }
  const ended = (): Promise<void> =>
    eventually(() => expect([ends.done + ends.refused, ends.others]).toEqual([count, []]), 40_000);
  return { ends, ended };
}

async function start(maxPendingBytes?: number) {
  const hub = await TestHub.create();
  const options = { limits: { maxPendingBytes }, callTimeout: '2m' };
  const [silo, nats, app] = await Promise.all([spawnCapped(hub, options), hub.connect(), hub.client()]);
  const sink = (key: string) => app.grains.get<Sink>('sink', key);
  return { hub, silo, nats, sink, client: app.client, expectLeaseKept: watchLeases(hub) };
}

describe('a silo with a small heap, under plain publishers', () => {
  it.each([
    ['small', 40_000, '1'],
    ['large', 300, LARGE],
    ['dense', 100, DENSE],
  ])(
    'refuses the excess of %s calls, and recovers',
    async (_, count, body) => {
      const { hub, silo, nats, sink, expectLeaseKept } = await start();
      const { ends, ended } = await flood(nats, count, (key) => `${hub.name}.grain.sink.${key}.hold`, body);
      await eventually(() => expect(ends.refused).toBeGreaterThan(0), 30_000);
      silo.signal('SIGUSR2');
      await ended();
      expect(await sink('probe').runs()).toBe(ends.done);
      await expectLeaseKept();
    },
    120_000,
  );

  it('stores exactly the signals and starts that it has not refused, and logs little of what it drops', async () => {
    const { hub, silo, nats, sink, client, expectLeaseKept } = await start(256 * KIB);
    for (const [name, count, body] of [
      ['small', 10_000, '1'],
      ['large', 100, LARGE],
    ] as const) {
      const signals = await flood(nats, count, () => `${hub.name}.signal.sink.${name}.add`, body);
      await signals.ended();
      await eventually(async () => expect(await sink(name).count()).toBe(signals.ends.done));
      expect(signals.ends.refused).toBeGreaterThan(0);
    }
    const starts = await flood(nats, 10_000, () => `${hub.name}.orchestration.start.idle`, '{}');
    await starts.ended();
    expect(starts.ends.refused).toBeGreaterThan(0);
    expect(await client.getStatusBy({})).toHaveLength(starts.ends.done);

    for (let key = 0; key < 10_000; key++) nats.publish(`${hub.name}.grain.sink.${key}.hold`);
    await nats.request(`${hub.name}.grain.sink.probe.count`, '', { timeout: 30_000 });
    await eventually(() => expect(silo.output).toContain('limits.maxPendingBytes'));
    expect(silo.output.split('\n').length).toBeLessThan(20);
    await expectLeaseKept();
  });
});
