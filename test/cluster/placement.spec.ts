import { partitionOf } from '@granary/cluster';
import { Purse, Till } from '../fixtures/cluster-grains';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { balances, KEYS, keysOn, locate, SILO, untilHolding, untilShares } from './test-cluster';

describe('placement', () => {
  it('gives a grain one activation, whichever silo is asked', async () => {
    const hub = await TestHub.create();
    const [, , silo, client] = await Promise.all([hub.spawn(SILO), hub.spawn(SILO), hub.silo([Purse]), hub.client()]);
    const plain = await hub.connect();
    await untilShares(hub, [21, 21, 22]);

    const places = await locate(client.grains);
    expect(new Set(places.map(({ pid }) => pid)).size).toBe(3);
    expect(await locate(silo.grains)).toEqual(places);
    const depositEverywhere = (key: string): Promise<number>[] => [
      silo.grains.get(Purse, key).deposit(1),
      client.grains.get(Purse, key).deposit(1),
      plain.request(`${hub.name}.grain.purse.${key}.deposit`, '1', { timeout: 30_000 }).then((reply) => reply.json()),
    ];
    const seen = await Promise.all(KEYS.map(async (key) => (await Promise.all(depositEverywhere(key))).sort()));
    expect(seen).toEqual(KEYS.map(() => [1, 2, 3]));
  });

  it('moves half of the grains to a silo that joins, with their state, and leaves the rest alone', async () => {
    const hub = await TestHub.create();
    const { grains } = await hub.silo([Purse]);
    await Promise.all(KEYS.map((key, index) => grains.get(Purse, key).deposit(index)));
    const before = await locate(grains);

    const joiner = await hub.spawn(SILO);
    await untilShares(hub, [32, 32]);
    const stayed = (await locate(grains)).filter(({ pid }) => pid !== joiner.pid);
    expect(stayed.length).toBeGreaterThan(70);
    expect(stayed.length).toBeLessThan(130);
    expect(before).toEqual(expect.arrayContaining(stayed));
    expect(await balances(grains)).toEqual(range(KEYS.length));
  });

  it('puts off moving a busy partition, which keeps serving', async () => {
    const hub = await TestHub.create();
    const first = await hub.spawn(SILO);
    const { grains } = await hub.client();
    // The last partition is among those that a first silo gives away.
    const [busy, neighbour] = range(1000)
      .map(String)
      .filter((key) => partitionOf(key) === 63) as [string, string];
    const held = grains.get(Purse, busy).heldDeposit(5);
    await untilHolding(first, busy);

    await hub.silo([Purse]);
    await untilShares(hub, [31, 33]);
    expect(await grains.get(Purse, neighbour).deposit(1)).toBe(1);
    expect(await grains.get(Purse, neighbour).where()).toMatchObject({ pid: first.pid });

    first.signal('SIGUSR2');
    expect(await held).toBe(5);
    await untilShares(hub, [32, 32]);
    expect(await grains.get(Purse, busy).where()).toMatchObject({ pid: process.pid });
    expect(await grains.get(Purse, busy).balance()).toBe(5);
  });

  it('keeps each type on the silos that host it', async () => {
    const hub = await TestHub.create();
    const [purses, tills] = await Promise.all([hub.spawn(SILO), hub.spawn(SILO, {}, { HOSTS: 'Till' })]);
    const { grains } = await hub.silo([]);
    const results = await Promise.all(KEYS.map((key) => grains.get(Till, key).payOut(key, 3)));
    expect(results).toEqual(KEYS.map(() => ({ pid: tills.pid, balance: 3 })));
    expect(await keysOn(purses, grains)).toEqual(KEYS);
  });

  it('refuses at once a type that was never hosted, and waits for one whose silos are away', async () => {
    const hub = await TestHub.create();
    await hub.silo([]);
    const away = await hub.silo([Purse]);
    await away.grains.get(Purse, 'a').deposit(5);
    await away.app.close();
    const { grains } = await hub.client([], { callTimeout: '1h' });
    const waiting = grains.get(Purse, 'a').deposit(1);

    await expect(grains.get(Till, 'a').payOut('a', 1)).rejects.toMatchObject({ code: 'GRANARY_UNKNOWN_TYPE' });
    const impatient = await hub.client([], { callTimeout: '300ms' });
    await expect(impatient.grains.get(Purse, 'a').deposit(100)).rejects.toThrow(
      /no silo that hosts "purse" is up.*did not run/,
    );
    await hub.spawn(SILO);
    expect(await waiting).toBe(6);
  });
});
