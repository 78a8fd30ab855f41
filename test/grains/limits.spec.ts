import { Grain, GrainContext, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { failureOf, useScript } from '../support/script';
import { TestHub } from '../support/test-hub';

const script = useScript();
const MIB = 1024 * 1024;

@Grain('crate')
class Crate {
  constructor(
    @InjectState(() => null) private readonly state: GrainState<unknown>,
    private readonly ctx: GrainContext,
  ) {}

  onActivate() {
    return script.step('activating');
  }

  onDeactivate() {
    return script.step('deactivating');
  }

  @GrainMethod() put(value: unknown) {
    script.events.push('put');
    this.state.set(value);
    this.ctx.deactivateOnIdle();
  }

  @GrainMethod() take() {
    return this.state.value;
  }

  @GrainMethod() make(what: 'result' | 'error' | 'state', bytes: number) {
    const text = 'x'.repeat(bytes);
    if (what === 'error') throw new Error(text);
    this.state.set(what === 'state' ? text : 'small');
    return what === 'result' ? text : undefined;
  }

  @GrainMethod() work(step: string) {
    return script.step(step);
  }

  @GrainMethod() async hang() {
    this.state.set('before');
    await script.step('hanging');
    const other = this.ctx.grains.get(Crate, 'other');
    const attempts = [
      () => this.state.set('late'),
      () => this.state.write(),
      () => other.put('late'),
      () => this.ctx.grains.signal(Crate, 'other').put('late'),
      () => this.ctx.registerTimer(() => script.step('late tick'), { dueTime: 0 }),
    ];
    for (const attempt of attempts) script.events.push((await failureOf((async () => attempt())())).code!);
  }
}

async function callers() {
  const hub = await TestHub.create();
  return { local: (await hub.silo([Crate])).grains, remote: (await hub.client()).grains };
}

function nested(depth: number): unknown {
  return depth === 0 ? 'core' : [nested(depth - 1)];
}

describe.each(['local', 'remote'] as const)('a %s caller', (where) => {
  it('can use an argument, a state, a result and an error of 5 MiB', async () => {
    const crate = (await callers())[where].get(Crate, 'a');
    const bytes = Buffer.alloc(5 * MIB, 'granary\0\xff');
    await crate.put(bytes);
    expect(bytes.equals((await crate.take()) as Buffer)).toBe(true);
    expect(script.count('activating')).toBe(2);
    expect((await failureOf(crate.make('error', 5 * MIB))).message.length).toBe(5 * MIB);
  });

  it('is told the size, the limit and whether the method ran, at 17 MiB', async () => {
    const crate = (await callers())[where].get(Crate, 'a');
    const failures = [
      [() => crate.put('x'.repeat(17 * MIB)), 'the method did not run'],
      [() => crate.make('result', 17 * MIB), 'the method ran, and was undone'],
      [() => crate.make('state', 17 * MIB), 'the method ran'],
      [() => crate.make('error', 17 * MIB), 'the method ran'],
    ] as const;
    for (const [call, outcome] of failures) {
      const { code, message } = await failureOf(call());
      expect(code).toBe('GRANARY_VALUE_TOO_LARGE');
      expect(message).toMatch(/size to 178\d{5} bytes, over the limit of 16777216 \(limits.maxValueBytes\)/);
      expect(message).toContain(outcome);
    }
    expect(script.events).not.toContain('put');
    expect(await crate.take()).toBeNull();
  });

  it('can nest a value 200 deep, and no deeper', async () => {
    const crate = (await callers())[where].get(Crate, 'a');
    await crate.put(nested(200));
    expect(await crate.take()).toEqual(nested(200));
    await expect(crate.put(nested(201))).rejects.toThrow('nested more than 200 deep (limits.maxValueDepth)');
  });
});

describe('the queue of an activation', () => {
  it('refuses the calls past its limit, and runs the rest', async () => {
    const crate = (await startEmbedded([Crate], { limits: { maxQueuedCalls: 3 } })).grains.get(Crate, 'a');
    const gate = script.hold('running');
    const calls = [crate.work('running')];
    await gate.reached;
    calls.push(...['1', '2', '3'].map((step) => crate.work(step)));
    expect(await failureOf(crate.work('4'))).toMatchObject({
      code: 'GRANARY_OVERLOADED',
      message: "3 calls are waiting for crate('a') (limits.maxQueuedCalls). This one did not run.",
    });
    gate.open();
    await Promise.all(calls);
    await crate.work('5');
    expect(script.events).toEqual(['activating', 'running', '1', '2', '3', '5']);
  });

  it.each([
    ['silo', /CALL_TIMEOUT/],
    // A client stops waiting a moment after the silo does, whether or not the silo's word has reached it.
    ['client', /CALL_TIMEOUT|OUTCOME_UNKNOWN/],
  ])('never runs a call from a %s that has timed out in it', async (caller, code) => {
    const hub = await TestHub.create();
    const options = { callTimeout: '1s' };
    const silo = await hub.silo([Crate], options);
    const crate = (caller === 'silo' ? silo : await hub.client([], options)).grains.get(Crate, 'a');
    await eventually(() => crate.take());
    const gate = script.hold('running');
    const failures = await Promise.all([crate.work('running'), crate.work('queued')].map(failureOf));
    expect(failures.map(({ code }) => code)).toEqual(['GRANARY_OUTCOME_UNKNOWN', expect.stringMatching(code)]);
    gate.open();
    await crate.work('next');
    expect(script.events).toEqual(['activating', 'running', 'next']);
  });
});

describe('the turn timeout', () => {
  const startCrate = async () =>
    (await startEmbedded([Crate], { limits: { turnTimeout: '1s' } })).grains.get(Crate, 'a');

  it('undoes a method that hangs, frees the key, and refuses all that the method does later', async () => {
    const crate = await startCrate();
    const gate = script.hold('hanging');
    const [failure, queued] = await Promise.all([failureOf(crate.hang()), crate.take()]);
    expect(failure).toMatchObject({
      code: 'GRANARY_TURN_TIMEOUT',
      message: "Stopped waiting for crate('a').hang after 1 s (limits.turnTimeout), and undid it.",
    });
    expect(queued).toBeNull();
    gate.open();
    await script.seen('GRANARY_NOT_ALLOWED', 5);
    expect(await crate.take()).toBeNull();
    expect(script.events.slice(0, -5)).toEqual(['activating', 'hanging', 'activating']);
  });

  it('frees a key whose onActivate hangs', async () => {
    const crate = await startCrate();
    const gate = script.hold('activating');
    expect(await failureOf(crate.work('first'))).toMatchObject({ code: 'GRANARY_TURN_TIMEOUT' });
    gate.open();
    await crate.work('second');
    expect(script.events).toEqual(['activating', 'activating', 'second']);
  });

  it('frees a key whose onDeactivate hangs', async () => {
    const crate = await startCrate();
    script.hold('deactivating');
    await crate.put('kept');
    expect(await crate.take()).toBe('kept');
  });
});
