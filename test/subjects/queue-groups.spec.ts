import { GrainMethod, StatelessWorker } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { PlainClient } from './plain-client';

@StatelessWorker('bystander')
class Bystander {
  @GrainMethod() ping(): void {}
}

const WORKERS_ONLY = [{ database: undefined }, { WORKERS_ONLY: '1' }] as const;
let hub: TestHub;
let client: PlainClient;
beforeEach(async () => {
  hub = await TestHub.create();
  client = await PlainClient.connect(hub);
});

describe('a queue group of two processes', () => {
  it('shares the calls to a worker, and runs each once', async () => {
    const hosts = await Promise.all(range(2).map(() => hub.spawn('pid-silo', ...WORKERS_ONLY)));
    const answers = await Promise.all(range(60).map(() => client.ask('grain.pid.0.get')));
    expect(new Set(answers.map(({ body }) => body))).toEqual(new Set(hosts.map(({ pid }) => pid)));

    for (const index of range(60)) client.publish('grain.pid.0.print', `"job ${index}"`);
    const jobs = (): string[] => hosts.flatMap(({ output }) => output.match(/job \d+/g) ?? []);
    await eventually(() => expect(new Set(jobs()).size).toBe(60));
    await Promise.all(hosts.map((host) => host.stop()));
    expect(jobs()).toHaveLength(60);
  });

  it("passes a grain's calls to its one owner", async () => {
    const silos = await Promise.all(range(2).map(() => hub.spawn('pid-silo')));
    const visit = async (key: string) => (await client.ask(`grain.visits.${key}.add`)).body as Record<string, number>;
    await eventually(async () => {
      const owners = await Promise.all(range(40).map((index) => visit(`k${index}`)));
      expect(new Set(owners.map(({ pid }) => pid))).toEqual(new Set(silos.map(({ pid }) => pid)));
    });

    // A handover that is still under way would start the count again.
    let attempt = 0;
    await eventually(async () => {
      const key = `one${attempt++}`;
      const visits = await Promise.all(range(40).map(() => visit(key)));
      expect(new Set(visits.map(({ count }) => count))).toEqual(new Set(range(40).map((index) => index + 1)));
    });
  });
});

it('a busy worker in a hub with no silo is not taken for one that is away', async () => {
  await hub.spawn('pid-silo', ...WORKERS_ONLY);
  await hub.client([Bystander]);
  // The stray listeners form a queue group too, so some of these reach the bystander.
  const calls = [client.ask('grain.pid.0.block', 1500), ...range(20).map(() => client.ask('grain.pid.0.block', 0))];

  expect(await Promise.all(calls)).toEqual(calls.map(() => ({ body: 'done' })));
});
