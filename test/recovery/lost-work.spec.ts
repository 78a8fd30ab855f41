import { setTimeout as sleep } from 'node:timers/promises';
import type { GranaryOptions } from 'nestjs-granary';
import { causeOf, startCall, untilWaiting } from '../activities/call';
import { FLOWS, type Part } from '../fixtures/flow-silo';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { FlowCluster, runsOf, untilRuns } from './flow-cluster';

const HOLD = { HOLD: 'yes' };
const LEASE_MS = 2000;

async function start(options?: GranaryOptions) {
  const hub = await TestHub.create();
  const cluster = new FlowCluster(hub, { lease: LEASE_MS, ...options });
  return { hub, cluster, silo: () => hub.silo(FLOWS, cluster.options) };
}

describe('an activity with a single attempt', () => {
  it('is left alone while it is slow, and runs again under the same key when its worker is killed', async () => {
    const { cluster, silo } = await start();
    const [{ client }, first] = await Promise.all([silo(), cluster.spawn(['steps'], HOLD)]);
    const id = await startCall(client, 'steps.hold');
    await untilRuns(first);
    const [second] = await Promise.all([cluster.spawn(['steps']), sleep(2 * LEASE_MS)]);
    expect(cluster.runs).toHaveLength(1);

    await first.kill();
    expect(await client.waitForCompletion(id)).toBe(second.pid);
    expect(runsOf(second)).toEqual(runsOf(first));
  });

  it('goes elsewhere when its worker stalls, and the first result counts', async () => {
    const { cluster, silo } = await start();
    const [{ client }, first] = await Promise.all([silo(), cluster.spawn(['steps'], HOLD)]);
    const id = await startCall(client, 'steps.hold');
    await untilRuns(first);
    first.signal('SIGSTOP');
    const second = await cluster.spawn(['steps'], HOLD);
    await untilRuns(second);
    first.signal('SIGCONT');
    first.signal('SIGUSR2');
    expect(await client.waitForCompletion(id)).toBe(first.pid);
    await eventually(() => expect(second.output).toContain('its result is no longer needed'));
  });

  it.each<[string, Part[]]>([
    ['worker', ['steps']],
    ['silo', ['flows', 'steps']],
  ])('is aborted when its %s will wait no longer to stop, and then runs elsewhere', async (role, parts) => {
    const { hub, cluster, silo } = await start({ drainTimeout: 300 });
    const [{ client }, first] = await Promise.all([
      role === 'silo' ? hub.client() : silo(),
      cluster.spawn(parts, HOLD),
    ]);
    const id = await startCall(client, 'steps.hold');
    await untilRuns(first);
    expect(await first.stop()).toBe(0);
    expect(first.output).toContain('The activity steps.hold was aborted');
    if (role === 'worker') await untilWaiting(client, id, 'steps.hold');

    const second = await cluster.spawn(parts);
    expect(await client.waitForCompletion(id)).toBe(second.pid);
    expect(runsOf(second)).toEqual(runsOf(first));
  });

  it('is not blamed for crashes during which it only waited its turn', async () => {
    const { hub, cluster } = await start({ limits: { maxRedeliveries: 1 } });
    const [{ client }, first] = await Promise.all([hub.client(), cluster.spawn(['flows', 'steps'], HOLD)]);
    const ids = await Promise.all(range(5).map((input) => startCall(client, 'steps.hold', input)));
    await untilRuns(first);
    await first.kill();
    const second = await cluster.spawn(['flows', 'steps'], HOLD);
    await untilRuns(second);
    await second.kill();

    await cluster.spawn(['flows', 'steps']);
    const outcomes = await Promise.allSettled(ids.map((id) => client.waitForCompletion(id)));
    const failed = range(5).filter((input) => outcomes[input]!.status === 'rejected');
    expect(failed).toEqual([runsOf(second)[0]!.input]);
  });
});

it.each<[string, Part[]]>([
  ['a worker that two silos share', ['steps']],
  ['its own silo', ['flows', 'steps']],
])(
  'work that keeps killing %s is ended by the limit, and its neighbours finish',
  async (_, parts) => {
    const { hub, cluster, silo } = await start({ limits: { maxRedeliveries: 4 } });
    const inputs = [...range(7).map((index) => `harmless ${index}`), 'poison'];
    const first = await silo();
    const ids = await Promise.all(inputs.map((input) => startCall(first.client, 'steps.risk', input)));
    await (parts.includes('flows') ? first.app.close() : silo());

    const { client } = await hub.client();
    const poisoned = causeOf(client.waitForCompletion(ids.pop()!));
    const neighbours = Promise.all(ids.map((id) => client.waitForCompletion(id)));
    const ended = Promise.allSettled([poisoned, neighbours]);
    while ((await Promise.race([ended, cluster.launch(parts).exited])) === 'SIGKILL');

    expect(await neighbours).toEqual(inputs.slice(0, -1));
    expect((await poisoned).code).toBe('GRANARY_LIMIT_REACHED');
    expect((await poisoned).message).toContain('limits.maxRedeliveries');
    const poisonRuns = cluster.runs.filter(({ input }) => input === 'poison');
    expect(poisonRuns.length).toBeGreaterThanOrEqual(4);
    expect(poisonRuns.length).toBeLessThanOrEqual(5);
    expect(poisonRuns).toEqual(poisonRuns.map(() => ({ ...poisonRuns[0], attempt: 1 })));
  },
  120_000,
);
