import { createConnection } from 'mysql2/promise';
import { Grain, GrainContext, GrainMethod, type GrainState, InjectState, StatelessWorker } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { failureOf, useScript } from '../support/script';
import { runSql } from '../support/sql';
import { afterTest, TestHub } from '../support/test-hub';

const script = useScript();
const REFUSED_BY_DATABASE = 666;
const SHARED_INITIAL = { balance: 0 };

@StatelessWorker('witness')
class Witness {
  @GrainMethod() see(step: string, _extra?: unknown) {
    return script.step(step);
  }
}

@Grain('account')
class Account {
  private attempts = 0;

  constructor(
    @InjectState(() => SHARED_INITIAL) private readonly state: GrainState<{ balance: number }>,
    private readonly ctx: GrainContext,
  ) {}

  onActivate() {
    return script.step('activated');
  }

  onDeactivate() {
    return script.step('deactivated');
  }

  @GrainMethod() deposit(amount: number): number {
    this.attempts++;
    this.state.update((state) => void (state.balance += amount));
    script.events.push(`deposited ${amount}`);
    return this.state.value.balance;
  }

  @GrainMethod() view() {
    return { balance: this.state.value.balance, exists: this.state.exists, attempts: this.attempts };
  }

  @GrainMethod() close(shouldThrow = false) {
    this.state.clear();
    if (shouldThrow) throw new Error('no');
    return this.view();
  }

  @GrainMethod() async doEverythingAndThrow() {
    this.deposit(5);
    await this.ctx.grains.signal(Account, 'other').deposit(100);
    await this.ctx.registerOrUpdateReminder('later', { period: '1h' });
    await this.ctx.grains.get(Account, 'other').deposit(7);
    throw new Error('no');
  }

  receiveReminder() {}

  @GrainMethod() async writeAndThrow(amount: number) {
    this.deposit(amount);
    await this.state.write();
    await script.step('written');
    this.deposit(1000);
    throw new Error('no');
  }

  @GrainMethod() async tell(step: string, isCarriable = true) {
    const told = this.ctx.grains.get(Witness).see(step, isCarriable ? undefined : Symbol());
    script.events.push('telling');
    await told;
  }

  @GrainMethod() async spoil(what: 'state' | 'result' | 'callback') {
    this.deposit(1);
    if (what === 'state') this.state.update((state) => void (state.balance = Symbol() as never));
    if (what === 'callback') this.state.update((async () => {}) as never);
    return what === 'result' ? Symbol() : 1;
  }

  @GrainMethod() depositAfterReturning() {
    const late = script.step('straggling').then(() => this.deposit(1));
    late.catch((error: Error) => script.step(error.message));
  }
}

async function setUp() {
  const hub = await TestHub.create();
  const silo = await hub.silo([Account, Witness]);
  const row = 'SELECT value FROM granary_states WHERE hub = ? AND type = ? AND `key` = ?';
  const identity = [hub.name, 'account', 'alice'];
  return {
    ...silo,
    hub,
    alice: silo.grains.get(Account, 'alice'),
    async stored(): Promise<unknown> {
      const [found] = await runSql<{ value: Buffer }>(hub.databaseUrl, row, identity);
      return found && JSON.parse(String(found.value));
    },
    /** The commits of alice wait until the function that this gives is called. */
    async holdCommits() {
      const locker = await createConnection({ uri: hub.databaseUrl, allowPublicKeyRetrieval: true });
      afterTest(() => locker.end());
      await locker.beginTransaction();
      await locker.query(`${row} FOR UPDATE`, identity);
      return () => locker.rollback();
    },
    refuseBadBalance: () =>
      runSql(
        hub.databaseUrl,
        `ALTER TABLE granary_states ADD CONSTRAINT ${hub.name} CHECK (hub <> ? OR value NOT LIKE '%${REFUSED_BY_DATABASE}%')`,
        [hub.name],
      ),
  };
}

describe('a turn', () => {
  it('has committed by the time it is answered, and a restart finds its state', async () => {
    const { app, hub, alice, grains, stored } = await setUp();
    expect(await alice.view()).toMatchObject({ balance: 0, exists: false });
    expect(await stored()).toBeUndefined();
    await alice.deposit(5);
    expect(await stored()).toEqual({ balance: 5 });
    expect(await grains.get(Account, 'bob').view()).toMatchObject({ balance: 0, exists: false });
    await app.close();
    const next = await hub.silo([Account]);
    expect(await next.grains.get(Account, 'alice').view()).toEqual({ balance: 5, exists: true, attempts: 0 });
  });

  it('that throws undoes its state, signals and reminders, but not its fields or direct calls', async () => {
    const { alice, grains, reminders, stored } = await setUp();
    await alice.deposit(1);
    await expect(alice.doEverythingAndThrow()).rejects.toThrow('no');
    expect(await alice.deposit(1)).toBe(2);
    expect(await alice.view()).toMatchObject({ attempts: 3 });
    expect(await stored()).toEqual({ balance: 2 });
    expect(await reminders.get({ type: 'account', key: 'alice', name: 'later' })).toBeUndefined();
    // Had the first signal been stored, it would be delivered before this one.
    await grains.signal(Account, 'other').deposit(20);
    await script.seen('deposited 20');
    expect(await grains.get(Account, 'other').view()).toMatchObject({ balance: 27 });
  });

  it('that clears the state removes the row, unless it throws', async () => {
    const { alice, stored } = await setUp();
    await alice.deposit(5);
    await failureOf(alice.close(true));
    expect(await alice.view()).toMatchObject({ balance: 5, exists: true });
    expect(await alice.close()).toMatchObject({ balance: 0, exists: false });
    expect(await stored()).toBeUndefined();
    await alice.deposit(0);
    expect(await stored()).toEqual({ balance: 0 });
  });

  it('commits early with write(), and a later throw undoes only the rest', async () => {
    const { alice, stored } = await setUp();
    const gate = script.hold('written');
    const failure = failureOf(alice.writeAndThrow(5));
    await gate.reached;
    expect(await stored()).toEqual({ balance: 5 });
    gate.open();
    await failure;
    expect(await alice.view()).toMatchObject({ balance: 5 });
  });

  it.each([
    ['state', 'GRANARY_INVALID_VALUE', "the state of account('alice') (the method ran, and was undone): value.balance"],
    ['result', 'GRANARY_INVALID_VALUE', "the result of account('alice').spoil (the method ran, and was undone)"],
    ['callback', 'GRANARY_INVALID_ARGUMENT', 'must not be async'],
  ] as const)('with a faulty %s is undone', async (what, code, text) => {
    const { alice } = await setUp();
    expect(await failureOf(alice.spoil(what))).toMatchObject({ code, message: expect.stringContaining(text) });
    expect(await alice.view()).toMatchObject({ balance: 0, exists: false });
  });

  it('that has returned can write no more', async () => {
    const { alice } = await setUp();
    const gate = script.hold('straggling');
    await alice.depositAfterReturning();
    gate.open();
    await eventually(() => expect(script.events.at(-1)).toContain('no turn is running'));
    expect(await alice.view()).toMatchObject({ exists: false });
  });
});

describe('while a commit is on its way', () => {
  it('the next turns run, but no reply, read or outgoing call gets out', async () => {
    const { alice, grains, holdCommits } = await setUp();
    await alice.deposit(1);
    const release = await holdCommits();
    const calls = [alice.deposit(2), alice.deposit(3), alice.view(), failureOf(alice.close(true)), alice.tell('told')];
    for (const call of calls) void call.then(() => script.events.push('answered'));
    await script.seen('telling');
    await grains.get(Witness).see('bystander');
    expect(script.events.slice(2)).toEqual(['deposited 2', 'deposited 3', 'telling', 'bystander']);
    await release();
    expect(await Promise.all(calls)).toMatchObject([3, 6, { balance: 6 }, { message: 'no' }, undefined]);
    expect(script.events).toContain('told');
  });
});

describe('a failed commit', () => {
  it('fails the turns that built on it, sends none of their calls, and drops the activation', async () => {
    const { alice, grains, stored, refuseBadBalance } = await setUp();
    await alice.deposit(1);
    await refuseBadBalance();
    const doomed = [alice.deposit(REFUSED_BY_DATABASE - 1), alice.deposit(1000), alice.view(), alice.tell('told')];
    const failures = Promise.all(doomed.map(failureOf));
    const queued = alice.view();
    expect(await grains.get(Account, 'bob').deposit(9)).toBe(9);
    expect((await failures).map(({ code }) => code)).toEqual([
      ...Array<string>(3).fill('GRANARY_COMMIT_FAILED'),
      'GRANARY_OUTCOME_UNKNOWN',
    ]);
    expect(await queued).toEqual({ balance: 1, exists: true, attempts: 0 });
    expect(await stored()).toEqual({ balance: 1 });
    expect(script.events).not.toContain('told');
    expect(script.events).not.toContain('deactivated');
  });

  it('stops a turn at its write(), before the side effect', async () => {
    const { alice, refuseBadBalance } = await setUp();
    await refuseBadBalance();
    await failureOf(alice.writeAndThrow(REFUSED_BY_DATABASE));
    expect(await alice.view()).toEqual({ balance: 0, exists: false, attempts: 0 });
    expect(script.events).not.toContain('written');
  });

  it('leaves no rejection unhandled behind a call that was refused', async () => {
    const { alice, refuseBadBalance } = await setUp();
    await refuseBadBalance();
    await alice.view();
    await Promise.all([alice.deposit(REFUSED_BY_DATABASE), alice.tell('told', false)].map(failureOf));
    expect(await alice.view()).toMatchObject({ exists: false });
  });
});
