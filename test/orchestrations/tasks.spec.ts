import {
  type Orchestration,
  type OrchestrationContext,
  RetryOptions,
  type Task,
  TaskFailedError,
} from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { failureOf } from '../support/script';
import { attempts, broken, caught, gatedStep, orchestrator, runFlow, script, startFlow, step } from './flows';

describe('a task', () => {
  it('gives its result to yield* and to a plain yield', async () => {
    const result = await runFlow(function* (ctx) {
      return [yield* step(ctx, 'typed'), yield ctx.callActivity('STEP', 'plain')];
    });
    expect(result).toEqual(['typed', 'plain']);
  });

  it('starts when it is created', async () => {
    const flow = await startFlow(function* (ctx) {
      const [a, b] = [step(ctx, 'a'), step(ctx, 'b')];
      yield* ctx.waitForExternalEvent('go');
      return [yield* b, yield* a, yield* a];
    });
    await flow.records('TaskCompleted', 2);
    await flow.raise('go');
    expect(await flow.result()).toEqual(['b', 'a', 'a']);
    expect(script.events).toEqual(['a', 'b']);
  });

  it('tells how it stands', async () => {
    broken.add('bad');
    const view = ({ isCompleted, isFaulted, result }: Task) => [isCompleted, isFaulted, String(result)];
    const result = await runFlow(function* (ctx) {
      const [good, bad] = [step(ctx, 'good'), step(ctx, 'bad')];
      const before = view(good);
      yield* good;
      yield* caught(bad);
      return [before, view(good), view(bad)];
    });
    expect(result).toEqual([
      [false, false, 'undefined'],
      [true, false, 'good'],
      [true, true, 'TaskFailedError: step failed: bad is broken'],
    ]);
  });

  it('throws a TaskFailedError with the details, after the attempts that its policy allows', async () => {
    broken.add('bad');
    const result = await runFlow(function* (ctx) {
      const error = yield* caught(ctx.callActivityWithRetry('step', new RetryOptions(1, 3), 'bad'));
      return error instanceof TaskFailedError && [error.taskName, error.failureDetails];
    });
    expect(result).toEqual(['step', { errorType: 'RangeError', errorMessage: 'bad is broken' }]);
    expect(attempts.map(({ attempt }) => attempt)).toEqual([1, 2, 3]);
  });

  it.each<[string, (ctx: OrchestrationContext) => unknown, RegExp]>([
    ['a promise', () => Promise.resolve(), /cannot wait for a promise/],
    ['a list', (ctx) => [ctx.createTimer(0)], /Use ctx.Task.all\(\) for a list/],
    ['a generator', (ctx) => gatedStep(ctx, 'a'), /yield\* for a generator/],
  ])('is all that can be yielded: %s is not', async (_, make, message) => {
    const running = runFlow(function* (ctx) {
      yield make(ctx) as Task;
    });
    await expect(running).rejects.toThrow(message);
  });

  it.each<[string, (ctx: OrchestrationContext) => unknown]>([
    ['the activity step', (ctx) => step(ctx, 'a')],
    ['the activity step', (ctx) => ctx.Task.all([step(ctx, 'a')])],
    ['the sub-orchestration child', (ctx) => ctx.callSubOrchestrator('child')],
  ])('fails the instance if the code returns without yielding %s', async (name, make) => {
    const running = runFlow(
      function* (ctx) {
        make(ctx);
        yield* step(ctx, 'other');
      },
      [orchestrator('child', (ctx) => gatedStep(ctx, 'a'))],
    );
    await expect(running).rejects.toThrow(`returned without yielding ${name}`);
  });

  it('need not have been yielded when the code throws', async () => {
    const running = runFlow(function* (ctx) {
      step(ctx, 'a');
      yield* step(ctx, 'b');
      throw new Error('its own fault');
    });
    await expect(running).rejects.toThrow('ended as Failed: its own fault');
  });
});

describe('Task.all', () => {
  it('gives the results in the order of the tasks, not of their ends', async () => {
    const flow = await startFlow(function* (ctx) {
      const quick = step(ctx, 'quick');
      return yield* ctx.Task.all([ctx.fork(gatedStep(ctx, 'slow')), quick, quick]);
    });
    await flow.records('TaskCompleted');
    await flow.raise('slow');
    expect(await flow.result()).toEqual(['slow', 'quick', 'quick']);
  });

  it('resolves for no tasks, and for finished ones', async () => {
    const result = await runFlow(function* (ctx) {
      const done = step(ctx, 'done');
      yield* done;
      return [yield* ctx.Task.all([]), yield* ctx.Task.all([done])];
    });
    expect(result).toEqual([[], ['done']]);
  });

  it('throws the failure that came first, without waiting for the rest', async () => {
    broken.add('first').add('second');
    const result = await runFlow(function* (ctx) {
      const first = step(ctx, 'first');
      const early = yield* caught(ctx.Task.all([ctx.waitForExternalEvent('never'), first]));
      const second = step(ctx, 'second');
      yield* caught(second);
      return [early.message, (yield* caught(ctx.Task.all([second, first]))).message];
    });
    expect(result).toEqual(['step failed: first is broken', 'step failed: first is broken']);
  });

  it('nests with Task.any', async () => {
    const result = await runFlow(function* (ctx) {
      const never = ctx.Task.all([step(ctx, 'a'), ctx.waitForExternalEvent('never')]);
      const both = ctx.Task.all([step(ctx, 'b'), ctx.Task.all([step(ctx, 'c')])]);
      const [winner, d] = yield* ctx.Task.all([ctx.Task.any([never, both]), step(ctx, 'd')]);
      return [winner === both, winner.result, d];
    });
    expect(result).toEqual([true, ['b', ['c']], 'd']);
  });
});

describe('Task.any', () => {
  it('gives the winning task, even a failed one', async () => {
    broken.add('bad');
    const result = await runFlow(function* (ctx) {
      const bad = step(ctx, 'bad');
      const winner = yield* ctx.Task.any([ctx.createTimer('1d'), bad]);
      return [winner === bad, winner.isFaulted];
    });
    expect(result).toEqual([true, true]);
  });

  it('gives the earliest of finished tasks', async () => {
    const result = await runFlow(function* (ctx) {
      const first = step(ctx, 'first');
      yield* first;
      const second = step(ctx, 'second');
      yield* second;
      return (yield* ctx.Task.any([second, first])).result;
    });
    expect(result).toBe('first');
  });

  it('refuses no tasks, since it could never end', async () => {
    const running = runFlow(function* (ctx) {
      yield* ctx.Task.any([]);
    });
    await expect(running).rejects.toThrow('Task.any at least one');
  });

  it('lets the losers go on, and aborts those that are still running at the end', async () => {
    const flow = await startFlow(function* (ctx) {
      yield* ctx.waitForExternalEvent('start');
      const loser = step(ctx, 'loser');
      yield* ctx.Task.any([loser, step(ctx, 'straggler'), step(ctx, 'winner')]);
      ctx.setCustomStatus('decided');
      return yield* loser;
    });
    const loser = script.hold('loser');
    script.hold('straggler');
    await flow.raise('start');
    await flow.shows('decided');
    const { signal } = attempts.find(({ step }) => step === 'straggler')!;
    expect(signal.aborted).toBe(false);
    loser.open();
    expect(await flow.result()).toBe('loser');
    await eventually(() => expect(signal.aborted).toBe(true));
  });
});

describe('a fork', () => {
  function* chain(ctx: OrchestrationContext, name: string): Orchestration<string> {
    return (yield* gatedStep(ctx, name)) + (yield* step(ctx, `${name}2`));
  }

  it('runs beside its creator and its siblings', async () => {
    const flow = await startFlow(function* (ctx) {
      return yield* ctx.Task.all([ctx.fork(chain(ctx, 'a')), ctx.fork(() => chain(ctx, 'b'))]);
    });
    await flow.raise('b');
    await script.seen('b2');
    await flow.raise('a');
    expect(await flow.result()).toEqual(['aa2', 'bb2']);
    expect(script.events).toEqual(['b', 'b2', 'a', 'a2']);
  });

  it('may fork again', async () => {
    function* leaves(ctx: OrchestrationContext, depth: number): Orchestration<number> {
      if (depth === 0) return (yield* step(ctx, 'x')).length;
      const [left, right] = yield* ctx.Task.all(range(2).map(() => ctx.fork(leaves(ctx, depth - 1))));
      return left! + right!;
    }
    expect(await runFlow((ctx) => leaves(ctx, 5))).toBe(32);
  });

  it('ends with the instance if nobody waits for it', async () => {
    const result = await runFlow(function* (ctx) {
      ctx.fork(chain(ctx, 'never'));
      return yield* step(ctx, 'done');
    });
    expect(result).toBe('done');
  });

  it('throws its failure to whoever yields it, and otherwise fails the instance at the return', async () => {
    broken.add('heard').add('unheard');
    const flow = await startFlow(function* (ctx) {
      ctx.setCustomStatus((yield* caught(ctx.fork(gatedStep(ctx, 'heard')))).message);
      ctx.fork(gatedStep(ctx, 'unheard'));
      yield* ctx.waitForExternalEvent('end');
    });
    await flow.raise('heard');
    await flow.raise('unheard');
    await flow.records('TaskFailed', 2);
    await flow.shows('step failed: heard is broken');
    await flow.raise('end');
    expect((await failureOf(flow.result())).message).toMatch('unheard is broken');
  });

  it('must be a synchronous generator', async () => {
    const running = runFlow(function* (ctx) {
      yield* ctx.fork(async function* () {} as never);
    });
    await expect(running).rejects.toThrow('fork() takes a synchronous generator');
  });
});
