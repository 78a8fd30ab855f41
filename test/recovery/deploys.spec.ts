import type { DurableClient } from 'nestjs-granary';
import { startCall, untilWaiting } from '../activities/call';
import { Chain } from '../fixtures/flow-silo';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { afterTest, TestHub } from '../support/test-hub';
import { FlowCluster, untilRuns } from './flow-cluster';

/** Keeps twenty chains running, and checks each one's result. */
class SteadyChains {
  finished = 0;
  readonly faults: unknown[] = [];
  private isStopping = false;
  private readonly loops = range(20).map(() => this.run());

  constructor(private readonly client: DurableClient) {
    afterTest(() => void (this.isStopping = true));
  }

  async progress(): Promise<void> {
    const goal = this.finished + 60;
    await eventually(() => expect(this.finished).toBeGreaterThan(goal), 30_000);
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    await Promise.all(this.loops);
  }

  private async run(): Promise<void> {
    await Promise.resolve();
    for (let input = 0; !this.isStopping; input++) {
      const result = await this.client.run(Chain, { input }).catch((error: unknown) => error);
      if (result === input + 3) this.finished++;
      else return void this.faults.push(result);
    }
  }
}

async function start() {
  const hub = await TestHub.create();
  return { cluster: new FlowCluster(hub, { lease: '10s' }), client: (await hub.client()).client };
}

async function expectEachStepOnce(chains: SteadyChains, cluster: FlowCluster): Promise<void> {
  await chains.stop();
  expect(chains.faults).toEqual([]);
  await eventually(() => {
    const keys = cluster.runs.filter(({ name }) => name === 'steps.add').map((run) => run.idempotencyKey);
    expect([keys.length, new Set(keys).size]).toEqual([3 * chains.finished, 3 * chains.finished]);
  });
}

describe('under a steady load of orchestrations', () => {
  it('silos and workers join and stop, and no activity fails or runs twice', async () => {
    const { cluster, client } = await start();
    const first = await cluster.spawn(['flows', 'steps']);
    const chains = new SteadyChains(client);
    await untilRuns(first);
    const [second, worker] = await Promise.all([cluster.spawn(['flows', 'steps']), cluster.spawn(['steps'])]);
    await Promise.all([untilRuns(second), untilRuns(worker)]);
    for (const leaver of [worker, first]) {
      await chains.progress();
      expect(await leaver.stop()).toBe(0);
    }
    await chains.progress();
    await expectEachStepOnce(chains, cluster);
  }, 120_000);

  it('work that only the new build has waits for it, through a rollout and a rollback', async () => {
    const { cluster, client } = await start();
    const [old, older] = await Promise.all([cluster.spawn(['flows', 'steps']), cluster.spawn(['flows', 'steps'])]);
    const chains = new SteadyChains(client);
    async function startNewWork(): Promise<string[]> {
      const ids = await Promise.all(range(10).map((input) => startCall(client, 'steps.new', input)));
      for (const id of ids) await untilWaiting(client, id, 'steps.new');
      return ids;
    }
    const resultsOf = (ids: string[]) => Promise.all(ids.map((id) => client.waitForCompletion(id)));

    const early = await startNewWork();
    expect(await older.stop()).toBe(0);
    const rolledBack = await cluster.spawn(['flows', 'steps', 'new']);
    expect(await resultsOf(early)).toEqual(range(10));
    expect(await rolledBack.stop()).toBe(0);

    const late = await startNewWork();
    await cluster.spawn(['flows', 'steps', 'new']);
    expect(await old.stop()).toBe(0);
    expect(await resultsOf(late)).toEqual(range(10));
    await chains.progress();
    await expectEachStepOnce(chains, cluster);
    expect(cluster.runs.filter(({ name }) => name === 'steps.new')).toHaveLength(20);
  }, 120_000);
});
