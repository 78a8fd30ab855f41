import { type Orchestration, OrchestrationCanceledError, type OrchestrationContext } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { failureOf } from '../support/script';
import { attempts, broken, caught, gatedStep, script, startFlow, step } from './flows';

/** Books, waits for ever, and undoes the booking when the test lets it. */
function* booking(ctx: OrchestrationContext, name: string): Orchestration<void> {
  try {
    yield* step(ctx, `book ${name}`);
    yield* ctx.waitForExternalEvent('never');
  } finally {
    yield* gatedStep(ctx, `undo ${name}`);
  }
}

describe('cancel', () => {
  it('lets the code compensate, and then ends the instance as Canceled', async () => {
    const flow = await startFlow((ctx) => booking(ctx, 'a'));
    await flow.records('TaskCompleted');
    await flow.client.cancel(flow.id, 'changed my mind');
    await flow.raise('undo a');
    expect(await failureOf(flow.result())).toMatchObject({
      runtimeStatus: 'Canceled',
      message: expect.stringContaining('changed my mind'),
    });
    expect(script.events).toEqual(['book a', 'undo a']);
  });

  it('does not interrupt the compensation when it is repeated', async () => {
    const flow = await startFlow((ctx) => booking(ctx, 'a'));
    await flow.client.cancel(flow.id);
    await flow.client.cancel(flow.id);
    await flow.raise('undo a');
    await flow.reaches('Canceled');
    expect(script.events).toContain('undo a');
  });

  it('may be caught, and the instance then completes, whatever forks it had', async () => {
    const flow = await startFlow(function* (ctx) {
      ctx.fork(gatedStep(ctx, 'never'));
      const error = yield* caught(ctx.createTimer('1d'));
      return error instanceof OrchestrationCanceledError && error.reason;
    });
    await flow.client.cancel(flow.id, 'why not');
    expect(await flow.result()).toBe('why not');
  });

  it.each([
    ['Canceled', 'none'],
    ['Failed', 'undo a'],
  ] as const)('waits for the compensation of forks, and ends as %s if %s of it fails', async (status, failing) => {
    broken.add(failing);
    const flow = await startFlow(function* (ctx) {
      yield* ctx.Task.all([ctx.fork(booking(ctx, 'a')), ctx.fork(booking(ctx, 'b'))]);
    });
    await flow.records('TaskCompleted', 2);
    await flow.client.cancel(flow.id);
    await flow.raise('undo a');
    await script.seen('undo a');
    await flow.raise('undo b');
    await flow.reaches(status);
    expect(script.events).toEqual(['book a', 'book b', 'undo a', 'undo b']);
  });
});

describe('terminate', () => {
  it('runs no catch and no finally, and aborts what is running', async () => {
    const unwound: string[] = [];
    const flow = await startFlow(function* (ctx) {
      try {
        yield* gatedStep(ctx, 'work');
      } catch {
        unwound.push('catch');
      } finally {
        unwound.push('finally');
      }
    });
    const work = script.hold('work');
    await flow.raise('work');
    await work.reached;
    await flow.client.terminate(flow.id, 'stop');
    expect((await flow.reaches('Terminated')).output).toBe('stop');
    await eventually(() => expect(attempts[0]!.signal.aborted).toBe(true));
    expect(unwound).toEqual([]);
  });

  it('ends a suspended instance', async () => {
    const flow = await startFlow((ctx) => gatedStep(ctx, 'a'));
    await flow.client.suspend(flow.id);
    await flow.reaches('Suspended');
    await flow.client.terminate(flow.id);
    expect(await failureOf(flow.result())).toMatchObject({ runtimeStatus: 'Terminated' });
  });
});

describe('suspend', () => {
  it('keeps results and events from the code until resume, and then gives them in their order', async () => {
    const flow = await startFlow(function* (ctx) {
      yield* ctx.waitForExternalEvent('start');
      const [work, note] = [step(ctx, 'work'), ctx.waitForExternalEvent('note')];
      const winner = yield* ctx.Task.any([work, note]);
      return [winner.result, yield* work, yield* step(ctx, 'after')];
    });
    const work = script.hold('work');
    await flow.raise('start');
    await flow.client.suspend(flow.id);
    await flow.client.suspend(flow.id);
    await flow.raise('note', 'note');
    await flow.records('EventRaised', 2);
    work.open();
    await flow.records('TaskCompleted');
    expect((await flow.reaches('Suspended')).parkedReason).toBeUndefined();
    expect(script.events).toEqual(['work']);

    await flow.client.resume(flow.id);
    expect(await flow.result()).toEqual(['note', 'work', 'after']);
  });

  it('holds back a cancellation too', async () => {
    const flow = await startFlow((ctx) => gatedStep(ctx, 'never'));
    await flow.client.suspend(flow.id);
    await flow.client.cancel(flow.id);
    await flow.records('CancelRequested');
    await flow.reaches('Suspended');
    await flow.client.resume(flow.id);
    expect(await failureOf(flow.result())).toMatchObject({ runtimeStatus: 'Canceled' });
  });
});
