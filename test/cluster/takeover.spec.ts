import { GranaryHealth } from 'nestjs-granary';
import { Purse, Teller } from '../fixtures/cluster-grains';
import { eventually } from '../support/eventually';
import { TcpProxy } from '../support/tcp-proxy';
import { TestHub } from '../support/test-hub';
import { balances, KEYS, keysOn, SILO, untilHolding, untilShares } from './test-cluster';

const LEASE_MS = 2000;
const options = { lease: LEASE_MS };

const codeOf = (call: Promise<unknown>): Promise<unknown> => call.catch((error: { code: string }) => error.code);

describe('a silo that is lost', () => {
  it('has its grains resume elsewhere within the lease and two seconds of a kill', async () => {
    const hub = await TestHub.create();
    const [doomed, { grains }] = await Promise.all([hub.spawn(SILO, options), hub.silo([Purse], options)]);
    await untilShares(hub, [32, 32]);
    await Promise.all(KEYS.map((key) => grains.get(Purse, key).deposit(7)));
    const [key] = (await keysOn(doomed, grains)) as [string];
    const interrupted = codeOf(grains.get(Purse, key).heldDeposit(100));
    await untilHolding(doomed, key);

    doomed.signal('SIGKILL');
    const killedAt = performance.now();
    await doomed.exited;
    // A call that is sent before the broker has noticed the death has an unknown outcome.
    expect(await eventually(() => grains.get(Purse, key).balance())).toBe(7);
    expect(performance.now() - killedAt).toBeLessThan(LEASE_MS + 2000);
    expect(await interrupted).toBe('GRANARY_OUTCOME_UNKNOWN');
    expect(await balances(grains)).toEqual(KEYS.map(() => 7));
  });

  it('has its write refused and serves no stale read after a pause past its lease, and rejoins', async () => {
    const hub = await TestHub.create();
    const [paused, { grains }] = await Promise.all([
      hub.spawn(SILO, options, { HOSTS: 'Purse Teller' }),
      hub.silo([Purse], options),
    ]);
    await untilShares(hub, [32, 32]);
    const keys = (await keysOn(paused, grains)).slice(0, 4) as [string, string, string, string];
    const [writing, reading, toWrite, toRead] = keys;
    const teller = grains.get(Teller);
    await Promise.all(keys.map((key) => grains.get(Purse, key).deposit(1)));
    const runningWrite = codeOf(teller.ask(writing, 'heldDeposit', 100));
    const runningRead = codeOf(teller.ask(reading, 'heldBalance'));
    await Promise.all([untilHolding(paused, writing), untilHolding(paused, reading)]);

    paused.signal('SIGSTOP');
    await untilShares(hub, [64]);
    await eventually(async () => expect(await grains.get(Purse, writing).where()).toMatchObject({ pid: process.pid }));
    const queued = Promise.all([teller.ask(toWrite, 'deposit', 100), teller.ask(toRead, 'balance')]);
    await Promise.all(keys.map((key) => grains.get(Purse, key).deposit(10)));
    paused.signal('SIGUSR2');
    paused.signal('SIGCONT');

    expect(await runningWrite).toMatch(/^GRANARY_(COMMIT_FAILED|OUTCOME_UNKNOWN)$/);
    expect(await runningRead).toBe('GRANARY_OUTCOME_UNKNOWN');
    expect(await queued).toEqual([111, 11]);
    await untilShares(hub, [32, 32]);
    expect(await Promise.all(keys.map((key) => grains.get(Purse, key).balance()))).toEqual([11, 11, 111, 11]);
  });

  it.each(['nats', 'database'] as const)(
    'gives up its grains while its link to %s is cut, and comes back',
    async (link) => {
      const hub = await TestHub.create();
      const proxy = await TcpProxy.before(hub.siloOptions[link] as string);
      const [other, cutOff, { grains }] = await Promise.all([
        hub.spawn(SILO, options),
        hub.silo([Purse], { ...options, [link]: proxy.url }),
        hub.client(),
      ]);
      await untilShares(hub, [32, 32]);
      await Promise.all(KEYS.map((key) => grains.get(Purse, key).deposit(1)));

      proxy.cut();
      await untilShares(hub, [64]);
      expect(cutOff.app.get(GranaryHealth).isReady).toBe(false);
      expect(await keysOn(other, grains)).toEqual(KEYS);
      await Promise.all(KEYS.map((key) => grains.get(Purse, key).deposit(1)));

      proxy.mend();
      await untilShares(hub, [32, 32]);
      expect(cutOff.app.get(GranaryHealth).isReady).toBe(true);
      expect(await balances(cutOff.grains)).toEqual(KEYS.map(() => 2));
    },
  );
});
