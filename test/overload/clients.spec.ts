import type { GranaryOptions } from 'nestjs-granary';
import type { Sink } from '../fixtures/flooded-silo';
import { eventually } from '../support/eventually';
import { TestHub } from '../support/test-hub';
import { Flood, KIB, MIB, REFUSED, spawnCapped, UNRESTRAINED, watchLeases } from './flood';

const SOME = expect.any(Number) as number;

async function start(clientOptions: GranaryOptions = UNRESTRAINED, siloOptions?: GranaryOptions) {
  const hub = await TestHub.create();
  const [silo, { grains, client }] = await Promise.all([spawnCapped(hub, siloOptions), hub.client([], clientOptions)]);
  const sink = (key: string | number) => grains.get<Sink>('sink', String(key));
  await sink('probe').runs();
  return { silo, grains, client, sink, expectLeaseKept: watchLeases(hub) };
}

describe('a silo with a small heap', () => {
  it('refuses nothing of a burst of 10,000, and the excess of 100,000 calls to new keys and to one slow grain', async () => {
    const { silo, sink, expectLeaseKept } = await start({ ...UNRESTRAINED, callTimeout: '2m' });
    const burst = await new Flood().send(10_000, Infinity, () => sink('probe').count());
    expect(await burst.ended()).toEqual({ done: 10_000 });

    const asking = sink('asker').holdThenAsk();
    await eventually(() => expect(silo.output).toContain('holding'));
    const toOne = await new Flood().send(100_000, 1000, () => sink('slow').hold(0));
    await eventually(() => expect(toOne.ends[REFUSED]).toBeGreaterThanOrEqual(89_999), 60_000);
    expect(await sink('neighbour').runs()).toBe(1);
    const toMany = await new Flood().send(100_000, 1000, (key) => sink(key).hold(0));
    await eventually(() => expect(toMany.ends[REFUSED]).toBeGreaterThan(75_000), 60_000);

    silo.signal('SIGUSR2');
    const ends = [await toOne.ended(), await toMany.ended()];
    expect(ends).toEqual([0, 1].map(() => ({ done: SOME, [REFUSED]: SOME })));
    expect(await asking).toBeGreaterThan(0);
    expect(await sink('probe').runs()).toBe(ends[0]!.done! + ends[1]!.done!);
    await expectLeaseKept();
  }, 180_000);

  it('refuses large arguments by their size, and one grain cannot take all the room', async () => {
    const { silo, sink, expectLeaseKept } = await start();
    const body = 'x'.repeat(2 * MIB);
    const toOne = await new Flood().send(50, 1, () => sink('slow').hold(body));
    await eventually(() => expect(toOne.ends[REFUSED]).toBe(50 - 17), 30_000);
    await sink('neighbour').add(body);
    const toMany = await new Flood().send(50, 1, (key) => sink(key).hold(body));
    await eventually(() => expect(toMany.ends[REFUSED]).toBe(50 - 15), 30_000);

    silo.signal('SIGUSR2');
    await Promise.all([toOne.ended(), toMany.ended()]);
    expect(await sink('probe').runs()).toBe(17 + 15);
    await expectLeaseKept();
  });

  it('refuses small calls whose large results would fill it, before they run', async () => {
    const { sink, expectLeaseKept } = await start();
    const flood = await new Flood().send(256, Infinity, () => sink('maker').make(4 * MIB));
    const ends = await flood.ended();
    expect(ends).toEqual({ done: await sink('probe').runs(), [REFUSED]: SOME });
    expect(await sink('maker').make(15 * MIB)).toHaveLength(15 * MIB);
    await expectLeaseKept();
  });

  it('keeps its lease through more than a lease of calls that never wait for anything', async () => {
    const { silo, sink, expectLeaseKept } = await start();
    const flood = await new Flood().send(6000, Infinity, (index) => (index ? sink('a').grind() : sink('a').hold(0)));
    // Its answer shows that all the others have been queued.
    await sink('probe').runs();
    silo.signal('SIGUSR2');
    expect(await flood.ended()).toEqual({ done: 6000 });
    await expectLeaseKept();
  });

  it('stores exactly the signals and starts that it and its client have not refused', async () => {
    const limits = { maxPendingBytes: MIB };
    const { grains, client, sink, expectLeaseKept } = await start({ limits: { maxPendingBytes: 2 * MIB } }, { limits });
    for (const [name, count, body] of [
      ['small', 10_000, 'x'],
      ['large', 200, 'x'.repeat(200 * KIB)],
    ] as const) {
      const signals = await new Flood().send(count, Infinity, () => grains.signal<Sink>('sink', name).add(body));
      const { done } = await signals.ended();
      expect(signals.ends).toEqual({ done: SOME, [REFUSED]: SOME });
      await eventually(async () => expect(await sink(name).count()).toBe(done));

      const starts = await new Flood().send(count, Infinity, (index) =>
        client.startNew('idle', { input: body, instanceId: `${name}-${index}` }),
      );
      expect(await starts.ended()).toEqual({ done: SOME, [REFUSED]: SOME });
      expect(await client.getStatusBy({ instanceIdPrefix: name })).toHaveLength(starts.ends.done!);
    }
    await expectLeaseKept();
  });
});
