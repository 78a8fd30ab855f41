import { randomBytes } from 'node:crypto';
import { Grain, GrainContext, GrainMethod, type GrainState, InjectState, StatelessWorker } from 'nestjs-granary';
import { Journal } from '../fixtures/journal-silo';
import { eventually, Gate } from '../support/eventually';
import { range } from '../support/range';
import { runSql } from '../support/sql';
import { startApp, type TestApp, TestHub } from '../support/test-hub';

let gate: Gate;
let hub: TestHub;
beforeEach(async () => {
  gate = new Gate();
  hub = await TestHub.create();
});

@Grain('clerk')
class Clerk {
  constructor(
    @InjectState(() => ({ times: [] })) private readonly state: GrainState<{ times: number[] }>,
    private readonly ctx: GrainContext,
  ) {}

  @GrainMethod()
  async send(entry: string, ending?: 'wait' | 'throw'): Promise<void> {
    await this.ctx.grains.signal(Journal, 'j').append(entry);
    if (ending === 'wait') await gate.pass();
    if (ending === 'throw') throw new Error('changed my mind');
  }

  @GrainMethod()
  stamp(): void {
    this.state.update(({ times }) => void times.push(Date.now()));
  }

  @GrainMethod()
  times(): number[] {
    return [...this.state.value.times];
  }
}

@StatelessWorker('helper')
class Helper {
  @GrainMethod() ping(): void {}
}

function expectEntries({ grains }: TestApp, entries: unknown[], key = 'j'): Promise<void> {
  return eventually(async () => expect(await grains.get(Journal, key).entries()).toEqual(entries));
}

const rowsOf = (table: string): Promise<unknown[]> =>
  runSql(hub.databaseUrl, `SELECT 1 FROM granary_${table} WHERE hub = ?`, [hub.name]);

describe.each([
  ['on a silo', () => hub.silo([Journal, Clerk, Helper])],
  ['from a client on NATS alone', () => hub.silo([Journal, Clerk, Helper]).then(() => hub.client())],
  ['embedded', () => startApp({ database: 'sqlite::memory:' }, [Journal, Clerk, Helper])],
])('signals %s', (_mode, start) => {
  it('keep their order, beyond one page of the inbox', async () => {
    const app = await start();
    await Promise.all(range(1200).map((entry) => app.grains.signal(Journal, 'j').append(entry)));
    await expectEntries(app, range(1200));
  });

  it('come at their due time, not before, and hold up no others', async () => {
    const app = await start();
    const dueTime = new Date(Date.now() + 400);
    await app.grains.signal(Journal, 'j', { dueTime: '1h' }).append('later');
    await app.grains.signal(Clerk, 'c', { dueTime }).stamp();
    await app.grains.signal(Journal, 'j').append('now');

    await eventually(async () =>
      expect((await app.grains.get(Clerk, 'c').times())[0]).toBeGreaterThanOrEqual(+dueTime),
    );
    await expectEntries(app, ['now']);
  });

  it('are dropped when they repeat an id for the same grain', async () => {
    const app = await start();
    const send = (key: string, id: string, entry: number) => app.grains.signal(Journal, key, { id }).append(entry);
    await Promise.all([send('j', 'a', 1), send('j', 'a', 2), send('j', 'A', 3), send('other', 'a', 4)]);
    await expectEntries(app, [1, 3]);
    await send('j', 'a', 5);
    await send('j', 'b', 6);

    await expectEntries(app, [1, 3, 6]);
    await expectEntries(app, [4], 'other');
  });

  it('are refused one by one when nothing could run them', async () => {
    const app = await start();
    const results = await Promise.allSettled([
      app.grains.signal<Journal>('nothing', 'j').append(1),
      app.grains.signal<Clerk>('journal', 'j').stamp(),
      app.grains.signal(Helper, '0').ping(),
      app.grains.signal(Journal, 'j').append(() => 1),
      app.grains.signal(Journal, 'j', { dueTime: 'soon' }).append(1),
      app.grains.signal(Journal, 'j').append('sound'),
    ]);

    const codes = ['UNKNOWN_TYPE', 'UNKNOWN_METHOD', 'NOT_ALLOWED', 'INVALID_VALUE', 'INVALID_ARGUMENT'];
    const refusals = codes.map((code) => ({ reason: { code: `GRANARY_${code}` } }));
    expect(results).toMatchObject([...refusals, { status: 'fulfilled' }]);
    await expectEntries(app, ['sound']);
  });
});

describe('a signal', () => {
  it('resolves once it is stored, and leaves the inbox when its turn commits', async () => {
    const app = await hub.silo([Journal, Clerk]);
    await app.grains.signal(Clerk, 'c').send('sent', 'wait');
    await gate.reached;
    const stored = await rowsOf('inbox');
    gate.open();

    expect(stored).toHaveLength(1);
    await expectEntries(app, ['sent']);
    expect(await rowsOf('inbox')).toEqual([]);
  });

  it("from a grain commits with the grain's turn, and is undone by a throw", async () => {
    const app = await hub.silo([Journal, Clerk]);
    const clerk = app.grains.get(Clerk, 'c');
    await expect(clerk.send('undone', 'throw')).rejects.toThrow('changed my mind');
    const turn = clerk.send('staged', 'wait');
    await gate.reached;
    await app.grains.signal(Journal, 'j').append('direct');
    gate.open();
    await turn;

    await expectEntries(app, ['direct', 'staged']);
  });

  it('waits for a type whose silos are away', async () => {
    const sender = await hub.silo([Clerk]);
    await (await hub.silo([Journal])).app.close();
    await sender.grains.signal(Journal, 'j').append('from outside');
    await sender.grains.get(Clerk, 'c').send('from a grain');

    await expectEntries(await hub.silo([Journal]), ['from outside', 'from a grain']);
  });

  it('carries a value larger than a NATS message, in its place, and leaves no pieces', async () => {
    await hub.silo([Journal]);
    const { grains } = await hub.client();
    const large = randomBytes(3 * 1024 * 1024);
    const journal = grains.signal(Journal, 'j');
    await Promise.all([journal.append(large), journal.append('after')]);
    await eventually(async () => expect(await rowsOf('inbox')).toEqual([]));

    const [first, second] = await grains.get(Journal, 'j').entries();
    expect([large.equals(first as Buffer), second]).toEqual([true, 'after']);
    // What is left is the state.
    expect(
      await runSql(hub.databaseUrl, 'SELECT DISTINCT id FROM granary_pieces WHERE hub = ?', [hub.name]),
    ).toHaveLength(1);
    await expect(journal.append('x'.repeat(17 * 1024 * 1024))).rejects.toThrow(/nothing was stored/);
  });

  it('is found by the sweep when no wake-up comes', async () => {
    const app = await hub.silo([Journal]);
    await app.grains.signal(Journal, 'j', { dueTime: '1h' }).append('unannounced');
    await runSql(hub.databaseUrl, 'UPDATE granary_inbox SET due_at = 0 WHERE hub = ?', [hub.name]);

    await expectEntries(app, ['unannounced']);
  });

  it('may use an id again once its window has closed', async () => {
    const first = await hub.silo([Journal]);
    await first.grains.signal(Journal, 'j', { id: 'a' }).append(1);
    await runSql(hub.databaseUrl, 'UPDATE granary_message_ids SET expires_at = 1 WHERE hub = ?', [hub.name]);
    await hub.silo([]);
    await eventually(async () => expect(await rowsOf('message_ids')).toEqual([]), 30_000);

    await first.grains.signal(Journal, 'j', { id: 'a' }).append(2);
    await expectEntries(first, [1, 2]);
  });
});
