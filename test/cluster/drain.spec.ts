import { Purse } from '../fixtures/cluster-grains';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { balances, keysOn, SILO, SteadyDeposits, untilHolding, untilShares } from './test-cluster';

describe('a graceful stop', () => {
  it('finishes a running call, passes on the calls behind it, and leaves without waiting for its lease', async () => {
    const hub = await TestHub.create();
    const [leaving, { grains }] = await Promise.all([hub.spawn(SILO, { lease: '10m' }), hub.silo([Purse])]);
    await untilShares(hub, [32, 32]);
    const [key] = (await keysOn(leaving, grains)) as [string];
    const purse = grains.get(Purse, key);
    const running = purse.heldDeposit(10);
    await untilHolding(leaving, key);
    const behind = Promise.all(range(5).map(() => purse.deposit(1)));

    const exit = leaving.stop();
    await untilShares(hub, [1, 63]);
    leaving.signal('SIGUSR2');
    expect(await running).toBe(10);
    expect((await behind).sort()).toEqual([11, 12, 13, 14, 15]);
    expect(await exit).toBe(0);
    await untilShares(hub, [64]);
  });

  it('gives up a call that outlasts drainTimeout, and stores nothing of it', async () => {
    const hub = await TestHub.create();
    const leaving = await hub.spawn(SILO, { drainTimeout: '300ms' });
    const { grains } = await hub.client();
    const stuck = grains
      .get(Purse, 'a')
      .heldDeposit(10)
      .catch((error: unknown) => error);
    await untilHolding(leaving, 'a');
    expect(await leaving.stop()).toBe(0);
    expect(await stuck).toMatchObject({ code: 'GRANARY_OUTCOME_UNKNOWN' });
    await hub.silo([Purse]);
    expect(await grains.get(Purse, 'a').balance()).toBe(0);
  });

  it('fails no call and runs none twice while three silos are replaced in turn', async () => {
    const hub = await TestHub.create();
    const silos = await Promise.all(range(3).map(() => hub.spawn(SILO)));
    const { grains } = await hub.client();
    const deposits = new SteadyDeposits(grains);
    for (const silo of silos) {
      await deposits.progress();
      expect(await silo.stop()).toBe(0);
      await hub.spawn(SILO);
    }
    await untilShares(hub, [21, 21, 22]);
    await deposits.progress();
    await deposits.stop();
    expect(deposits.errors).toEqual([]);
    expect(await balances(grains)).toEqual(deposits.acknowledged);
  }, 120_000);

  it('fails no call when every silo stops at once, even if a wildcard subscriber hides that they are gone', async () => {
    const hub = await TestHub.create();
    const silos = await Promise.all(range(2).map(() => hub.spawn(SILO)));
    const { grains } = await hub.client();
    const watcher = await hub.connect();
    watcher.subscribe(`${hub.name}.>`, { callback: () => undefined });
    await watcher.flush();
    const deposits = new SteadyDeposits(grains);
    await deposits.progress();
    expect(await Promise.all(silos.map((silo) => silo.stop()))).toEqual([0, 0]);
    await hub.silo([Purse]);
    await deposits.progress();
    await deposits.stop();
    expect(deposits.errors).toEqual([]);
    expect(await balances(grains)).toEqual(deposits.acknowledged);
  });
});
