import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Grain,
  GrainContext,
  GrainMethod,
  type GrainState,
  type GrainTimer,
  InjectState,
  type TimerOptions,
} from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { failureOf, useScript } from '../support/script';
import { logged } from '../support/test-hub';

const script = useScript();
const tenant = new AsyncLocalStorage<string>();

@Grain('clock')
class Clock {
  private readonly timers = new Map<string, GrainTimer>();
  private readonly spans: { start: number; end: number }[] = [];
  private total = 0;
  private ticks = 0;

  constructor(
    @InjectState(() => ({ ticks: 0 })) private readonly state: GrainState<{ ticks: number }>,
    private readonly ctx: GrainContext,
  ) {}

  onDeactivate(reason: string) {
    return script.step(`${this.ctx.key} leaves: ${reason}`);
  }

  @GrainMethod() start(step: string, options: TimerOptions, lastsMs = 0) {
    const tick = async () => {
      const start = performance.now();
      await script.step(step);
      if (lastsMs > 0) await sleep(lastsMs);
      this.spans.push({ start, end: performance.now() });
    };
    this.timers.set(step, this.ctx.registerTimer(tick, options));
    return performance.now();
  }

  @GrainMethod() async stop(step: string, waitFor = 'stopping') {
    await script.step(waitFor);
    this.timers.get(step)!.dispose();
  }

  @GrainMethod() startCounting() {
    const timer = this.ctx.registerTimer(
      () => {
        this.state.update((state) => void state.ticks++);
        if (++this.ticks % 2 === 1) throw new Error(`odd tick ${this.ticks}`);
        if (this.ticks < 6) return;
        timer.dispose();
        this.ctx.deactivateOnIdle();
      },
      { period: 1 },
    );
  }

  @GrainMethod() startAdding() {
    this.ctx.registerTimer(() => (this.total++, this.ticks++), { period: '10ms' });
  }

  @GrainMethod() async addSlowly(amount: number) {
    const { total } = this;
    await sleep(50);
    this.total = total + amount;
  }

  @GrainMethod() work(step: string) {
    return script.step(step);
  }

  @GrainMethod() leave() {
    this.ctx.deactivateOnIdle();
  }

  @GrainMethod() view() {
    return { spans: this.spans, total: this.total, ticks: this.ticks, stored: this.state.value.ticks };
  }
}

async function setUp(idleTimeout = '1h') {
  const { grains } = await startEmbedded([Clock], { idleTimeout });
  /** Resolves after every timer that is due sooner has had several chances. */
  async function letTimersRun() {
    const before = script.count('yardstick');
    await grains.get(Clock, 'yardstick').start('yardstick', { dueTime: '60ms', keepAlive: true });
    await script.seen('yardstick', before + 1);
  }
  return { grains, clock: grains.get(Clock, 'a'), letTimersRun };
}

describe('a timer', () => {
  it('waits for its due time, and counts its period from the end of the callback', async () => {
    const { clock } = await setUp();
    const startedAt = await clock.start('tick', { dueTime: '80ms', period: '20ms' }, 40);
    await script.seen('tick', 4);
    const { spans } = await clock.view();
    // The hub's clock is corrected by fractions of a millisecond.
    expect(spans[0]!.start - startedAt).toBeGreaterThan(75);
    for (const n of [1, 2, 3]) expect(spans[n]!.start - spans[n - 1]!.end).toBeGreaterThan(15);
  });

  it('ticks once without a period, and takes a date', async () => {
    const { clock, letTimersRun } = await setUp();
    await clock.start('tick', { dueTime: new Date(Date.now() + 10) });
    await script.seen('tick');
    await letTimersRun();
    expect(script.count('tick')).toBe(1);
  });

  it('never overlaps itself, even if it interleaves', async () => {
    const { clock, letTimersRun } = await setUp();
    script.hold('tick');
    await clock.start('tick', { period: 1, interleave: true });
    await letTimersRun();
    expect(script.count('tick')).toBe(1);
  });

  it('waits for a running call, unless it interleaves', async () => {
    const { clock, letTimersRun } = await setUp();
    const gate = script.hold('busy');
    await Promise.all([
      clock.start('ordinary', { dueTime: 0 }),
      clock.start('interleaving', { dueTime: 5, interleave: true }),
      Promise.race([clock.work('busy'), gate.reached]),
    ]);
    await letTimersRun();
    expect(script.events).toEqual(['busy', 'interleaving', 'yardstick']);
    gate.open();
    await script.seen('ordinary');
  });

  it('loses no update to a method that reads, awaits and writes', async () => {
    const { clock } = await setUp();
    await clock.startAdding();
    for (let n = 0; n < 5; n++) await clock.addSlowly(1000);
    const { total, ticks } = await clock.view();
    expect(ticks).toBeGreaterThan(0);
    expect(total).toBe(5000 + ticks);
  });

  it('commits each tick, and goes on after one that throws, which is undone and logged', async () => {
    const { clock } = await setUp();
    await clock.startCounting();
    await script.seen('a leaves: requested');
    expect(await clock.view()).toMatchObject({ stored: 3, ticks: 0 });
    expect(logged).toContain("A timer of clock('a') failed: odd tick 5");
  });

  it('that is disposed of does not tick, not even if the tick is queued', async () => {
    const { clock, letTimersRun } = await setUp();
    const gate = script.hold('busy');
    const calls = Promise.all([clock.start('tick', { period: 1 }), clock.stop('tick', 'busy')]);
    await gate.reached;
    await letTimersRun();
    gate.open();
    await calls;
    await letTimersRun();
    expect(script.count('tick')).toBe(0);
  });

  it('ends with its activation', async () => {
    const { clock, letTimersRun } = await setUp();
    await clock.start('tick', { period: 1 });
    await script.seen('tick');
    await clock.leave();
    await clock.work('next activation');
    const ticks = script.count('tick');
    await letTimersRun();
    expect(script.count('tick')).toBe(ticks);
  });

  it('keeps the grain alive only with keepAlive', async () => {
    const { grains } = await setUp('1s');
    await grains.get(Clock, 'kept').start('kept', { period: 5, keepAlive: true });
    await grains.get(Clock, 'a').start('tick', { period: 5 });
    await script.seen('a leaves: idle');
    await script.seen('kept', script.count('kept') + 2);
    expect(script.events).not.toContain('kept leaves: idle');
  });

  it('does not keep the grain alive by always being in the middle of a tick', async () => {
    const { clock } = await setUp('100ms');
    await Promise.all([clock.start('tick', { period: 1 }, 20), clock.start('tock', { period: 1 }, 20)]);
    await script.seen('a leaves: idle');
  });

  it.each([
    [{}, 'Give a dueTime, a period, or both'],
    [{ period: 0 }, 'period: must be at least 1ms'],
    [{ dueTime: 'soon' }, "dueTime: expected milliseconds or a duration such as '90s' or '30d', not 'soon'"],
    [{ period: 5, repeat: true }, 'repeat'],
  ])('with the options %j is refused', async (options, text) => {
    const error = await failureOf((await setUp()).clock.start('tick', options));
    expect(error).toMatchObject({ code: 'GRANARY_INVALID_SCHEDULE', message: expect.stringContaining(text) });
  });
});

describe("a caller's async context", () => {
  @Grain('shared')
  class Shared {
    private readonly seen = new Map<string, unknown>([['constructor', tenant.getStore()]]);

    constructor(private readonly ctx: GrainContext) {}

    onActivate() {
      this.seen.set('onActivate', tenant.getStore());
      this.ctx.registerTimer(() => this.seen.set('timer', tenant.getStore()), { dueTime: 0 });
    }

    @GrainMethod() async look(name: string) {
      this.seen.set(name, tenant.getStore());
      tenant.enterWith('set by a turn');
      await sleep(1);
      return Object.fromEntries(this.seen);
    }
  }

  it('is seen by no hook, timer or call, and the caller keeps it', async () => {
    const shared = (await startEmbedded([Shared])).grains.get(Shared, 'a');
    const callAs = (name: string) => tenant.run(name, () => shared.look(name).then(() => tenant.getStore()));
    expect(await Promise.all([callAs('a'), callAs('b')])).toEqual(['a', 'b']);
    await eventually(async () => expect(Object.keys(await shared.look('c'))).toContain('timer'));
    expect(await callAs('d')).toBe('d');
    expect(Object.values(await shared.look('c'))).toEqual(Array(7).fill(undefined));
    tenant.disable();
  });
});
