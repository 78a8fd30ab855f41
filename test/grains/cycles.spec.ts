import { Grain, GrainContext, GrainMethod, Grains, StatelessWorker } from 'nestjs-granary';
import type { Link } from '../fixtures/ring';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { failureOf, useScript } from '../support/script';
import { TestHub } from '../support/test-hub';

const script = useScript();

type Hop = [key: string, method: 'exclusive' | 'readOnly' | 'interleave'];

@Grain('node')
class Node {
  // Injected straight into a grain, it is the same as `ctx.grains`.
  constructor(private readonly grains: Grains) {}

  @GrainMethod() exclusive(route: Hop[], step = 'step') {
    return this.follow(route, step);
  }

  @GrainMethod({ readOnly: true }) readOnly(route: Hop[]) {
    return this.follow(route);
  }

  @GrainMethod({ interleave: true }) interleave(route: Hop[]) {
    return this.follow(route);
  }

  @GrainMethod() callWithoutWaiting() {
    void this.grains
      .get(Node, 'b')
      .exclusive([['a', 'exclusive']], 'detached')
      .then(() => script.step('came back'));
  }

  private async follow([hop, ...rest]: Hop[], step = 'step'): Promise<string> {
    await script.step(step);
    return hop ? this.grains.get(Node, hop[0])[hop[1]](rest) : 'arrived';
  }
}

@StatelessWorker('nester', { maxLocalWorkers: 2 })
class Nester {
  constructor(private readonly ctx: GrainContext) {}

  @GrainMethod() async nest(depth: number): Promise<number> {
    return depth === 1 ? 1 : 1 + (await this.ctx.grains.get(Nester).nest(depth - 1));
  }
}

describe('a chain that comes back to a busy grain', () => {
  it('fails and names the cycle across three processes, also from onActivate', async () => {
    const hub = await TestHub.create();
    const silos = await Promise.all(['A', 'B', 'C'].map((LINK) => hub.spawn('ring', {}, { LINK })));
    const { grains } = await hub.client();

    expect(await failureOf(grains.get<Link>('a', 'k').pass(3))).toMatchObject({
      code: 'GRANARY_CALL_CYCLE',
      message: expect.stringContaining("a('k').pass -> b('k').pass -> c('k').pass -> a('k').pass."),
    });
    expect(await failureOf(grains.get<Link>('a', 'eager').pass(0))).toMatchObject({
      code: 'GRANARY_CALL_CYCLE',
      message: expect.stringContaining(
        "a('eager').onActivate -> b('eager').pass -> c('eager').pass -> a('eager').pass.",
      ),
    });
    expect(await grains.get<Link>('a', 'k').pass(2)).toEqual(silos.map(({ pid }) => pid));
  });

  it('names only the calls in the cycle', async () => {
    const { grains } = await startEmbedded([Node]);
    const call = grains.get(Node, 'a').exclusive(Array<Hop>(2).fill(['b', 'exclusive']));
    await expect(call).rejects.toThrow("wait for each other: node('b').exclusive -> node('b').exclusive.");
  });

  it.each([
    ['exclusive', 'readOnly', 'GRANARY_CALL_CYCLE'],
    ['readOnly', 'exclusive', 'GRANARY_CALL_CYCLE'],
    ['readOnly', 'readOnly', 'arrived'],
    ['exclusive', 'interleave', 'arrived'],
    ['interleave', 'exclusive', 'arrived'],
  ] as const)('from a method that is %s to one that is %s gives %s', async (first, last, outcome) => {
    const { grains } = await startEmbedded([Node]);
    const route: Hop[] = [
      ['b', 'exclusive'],
      ['a', last],
    ];
    const call = grains.get(Node, 'a')[first](route);
    expect(await call.catch(({ code }: { code: string }) => code)).toBe(outcome);
  });

  it('is no cycle once the turn that began it has ended', async () => {
    await (await startEmbedded([Node])).grains.get(Node, 'a').callWithoutWaiting();
    await script.seen('came back');
  });
});

it('a worker may call its own pool until the chain holds every activation', async () => {
  const nester = (await startEmbedded([Nester])).grains.get(Nester);
  expect(await nester.nest(2)).toBe(2);
  expect(await failureOf(nester.nest(3))).toMatchObject({ code: 'GRANARY_CALL_CYCLE' });
});

it('two chains that block each other time out, and both grains serve again', async () => {
  const { grains } = await startEmbedded([Node], { callTimeout: '1s' });
  const [a, b] = [grains.get(Node, 'a'), grains.get(Node, 'b')];
  const gate = script.hold('both');
  const calls = [a.exclusive([['b', 'exclusive']], 'both'), b.exclusive([['a', 'exclusive']], 'both')];
  await script.seen('both', 2);
  gate.open();
  for (const { message } of await Promise.all(calls.map(failureOf))) expect(message).toContain('callTimeout');
  expect(await eventually(() => Promise.all([a.exclusive([]), b.exclusive([])]))).toEqual(['arrived', 'arrived']);
});
