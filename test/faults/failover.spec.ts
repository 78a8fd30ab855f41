import { setTimeout as sleep } from 'node:timers/promises';
import { GranaryLifecycle } from '../../libs/nest/src/granary.lifecycle';
import { keysOn, untilShares } from '../cluster/test-cluster';
import { Purse } from '../fixtures/cluster-grains';
import { Errand, Logbook } from '../fixtures/logbook';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { callsRunTwice, MixedLoad, plainOperations, ranTwice, SILO } from './mixed-load';

// A call that is sent in the very moment of a death has an unknown outcome, whoever listens.
const MOMENT_MS = 200;

/** Resolves once the hub's processes have had the time to notice the subscriber. */
async function watchEverything(hub: TestHub): Promise<void> {
  const watcher = await hub.connect();
  const probes: string[] = [];
  watcher.subscribe(`${hub.name}.>`, {
    callback: (_error, { subject, reply }) => void (subject.endsWith('.nobody') && probes.push(reply!)),
  });
  await eventually(() => {
    expect(probes).not.toEqual([]);
    for (const prober of probes) expect(probes.filter((other) => other === prober).length).toBeGreaterThan(1);
  });
}

describe.each([
  ['nobody else listens', () => Promise.resolve()],
  ['someone subscribes to every subject', watchEverything],
])('after kill -9, when %s', (_name, listen) => {
  it("the dead silo's grains answer within 7 s on default settings, and all work ends", async () => {
    const hub = await TestHub.create();
    const [app, ...silos] = await Promise.all([hub.client(), hub.spawn(SILO), hub.spawn(SILO)]);
    await Promise.all([untilShares(hub, [32, 32]), listen(hub)]);
    const purses = (await keysOn(silos[0], app.grains)).map((key) => app.grains.get(Purse, key));
    await Promise.all(purses.map((purse) => purse.deposit(1)));
    const load = new MixedLoad(app);
    await load.progress();

    silos[0].signal('SIGKILL');
    const killedAt = performance.now();
    await silos[0].exited;
    await sleep(MOMENT_MS);
    const balances = await Promise.all(purses.map((purse) => purse.deposit(1)));
    expect(performance.now() - killedAt).toBeLessThan(7000);
    expect(new Set(balances)).toEqual(new Set([2]));
    await load.progress();
    await load.expectAllDoneOnce();
    expect(callsRunTwice(silos)).toEqual([]);
  });

  it('calls, signals and starts wait for a successor to the only silo', async () => {
    const hub = await TestHub.create();
    const [{ grains, client }, silo] = await Promise.all([hub.client(), hub.spawn(SILO, { lease: '1s' })]);
    const book = grains.get(Logbook, 'book');
    await Promise.all([book.write('before'), listen(hub)]);
    await silo.kill();
    await sleep(MOMENT_MS);
    await Promise.all([
      book.write('call'),
      grains.signal(Logbook, 'book').write('signal'),
      client.run(Errand, { input: { id: 'start', key: 'book', delayMs: 0 } }),
      hub.spawn(SILO),
    ]);
    const written = async (): Promise<string[]> => (await book.read()).map(({ id }) => id).sort();
    await eventually(async () => expect(await written()).toEqual(['before', 'call', 'signal', 'start']));
  });
});

it('nothing is sent any more to a silo that has frozen with its connections open, once it has been replaced', async () => {
  const hub = await TestHub.create();
  const options = { lease: '2s' };
  const [app, frozen] = await Promise.all([hub.client(), hub.spawn(SILO, options), hub.spawn(SILO, options)]);
  await untilShares(hub, [32, 32]);
  const { directory } = app.app.get(GranaryLifecycle).runtime!.hub;
  await eventually(() => expect(directory.map.data.members).toHaveLength(2));

  frozen.signal('SIGSTOP');
  await untilShares(hub, [64]);
  // Sooner than a question to the frozen silo would time out.
  await eventually(() => expect(directory.map.data.members).toHaveLength(1), 1900);
  const load = new MixedLoad(app);
  await load.progress();
  await load.expectAllDoneOnce();
  expect(load.errors).toEqual([]);
});

it('a rolling restart under every kind of load fails nothing and runs nothing twice', async () => {
  const hub = await TestHub.create();
  const [app, ...silos] = await Promise.all([hub.client(), ...range(3).map(() => hub.spawn(SILO))]);
  const load = new MixedLoad(app, plainOperations(await hub.connect(), hub.name));
  for (const silo of [...silos]) {
    await load.progress();
    expect(await silo.stop()).toBe(0);
    silos.push(await hub.spawn(SILO));
  }
  await untilShares(hub, [21, 21, 22]);
  await load.progress();
  await load.expectAllDoneOnce();
  expect(load.errors).toEqual([]);
  expect(ranTwice(silos)).toEqual([]);
}, 120_000);
