import { FailedSignals, Grain, GrainContext, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { runSql } from '../support/sql';
import { logged, TestHub } from '../support/test-hub';

let isBroken: boolean;
let failedActivations: number;
let hub: TestHub;
beforeEach(async () => {
  [isBroken, failedActivations] = [true, 0];
  hub = await TestHub.create();
});

@Grain('till')
class Till {
  constructor(
    @InjectState(() => ({ sales: [] })) private readonly state: GrainState<{ sales: string[] }>,
    private readonly ctx: GrainContext,
  ) {}

  onActivate(): void {
    if (this.ctx.key === 'cold' && failedActivations++ === 0) throw new Error('not yet');
  }

  @GrainMethod()
  async sell(item: string): Promise<void> {
    this.state.update(({ sales }) => void sales.push(item));
    await this.state.write();
    if (item === 'hangs') await new Promise(() => {});
    if (isBroken && item.startsWith('bad')) throw new Error('out of paper');
  }

  @GrainMethod()
  sales(): string[] {
    return [...this.state.value.sales];
  }
}

async function sell(items: string[], key = 't', limits = {}) {
  await hub.silo([Till], { limits });
  const { app, grains } = await hub.client();
  await Promise.all(items.map((item) => grains.signal(Till, key).sell(item)));
  const expectSales = (sales: string[]): Promise<void> =>
    eventually(async () => expect(await grains.get(Till, key).sales()).toEqual(sales));
  return { failed: app.get(FailedSignals), expectSales };
}

describe('a signal that throws', () => {
  it('is undone despite state.write(), logged and listed, and takes effect once when it is resent', async () => {
    const { failed, expectSales } = await sell(['a', 'bad', 'b']);
    await expectSales(['a', 'b']);
    const listed = await failed.list();
    expect(listed).toMatchObject([{ type: 'till', key: 't', method: 'sell', args: ['bad'], error: 'out of paper' }]);
    const { id } = listed[0]!;
    expect(logged).toContainEqual(expect.stringMatching(`signal ${id} to till.*sell failed.*out of paper`));

    isBroken = false;
    expect(await Promise.all([failed.resend(id), failed.resend(id)])).toContain(true);
    await expectSales(['a', 'b', 'bad']);
    expect(await failed.resend(id)).toBe(false);
    expect(await failed.list()).toEqual([]);
  });

  it('can be found by filter and page, and discarded with its large arguments', async () => {
    const { failed, expectSales } = await sell(['bad 1', 'bad'.repeat(50_000), 'a']);
    await expectSales(['a']);
    const [small] = await failed.list({ type: 'TILL', key: 't', limit: 1 });
    const [large, ...rest] = await failed.list({ afterId: small!.id });
    expect([small!.args, large!.args, rest]).toEqual([['bad 1'], undefined, []]);
    expect(await failed.list({ key: 'other' })).toEqual([]);

    expect([await failed.discard(large!.id), await failed.discard(large!.id)]).toEqual([true, false]);
    expect(await failed.list()).toEqual([small]);
    expect(await runSql(hub.databaseUrl, 'SELECT 1 FROM granary_pieces WHERE hub = ?', [hub.name])).toEqual([]);
  });
});

describe('a signal that is held up', () => {
  it('is set aside when its turn never ends, and the rest go on in order', async () => {
    const { failed, expectSales } = await sell(['a', 'hangs', 'b', 'c'], 't', { turnTimeout: '2s' });
    await expectSales(['a', 'b', 'c']);
    expect(await failed.list()).toMatchObject([{ args: ['hangs'] }]);
  });

  it('comes again, in order, when its grain fails to activate', async () => {
    const { failed, expectSales } = await sell(['a', 'b', 'c'], 'cold');
    await eventually(() => expect(failedActivations).toBeGreaterThan(0));
    await expectSales(['a', 'b', 'c']);
    expect(await failed.list()).toEqual([]);
  });

  it('is not lost when the queue of its grain is full', async () => {
    const items = [...'abcdefghijklmnopqrst'];
    const { expectSales } = await sell(items, 't', { maxQueuedCalls: 5 });
    await expectSales(items);
  });
});
