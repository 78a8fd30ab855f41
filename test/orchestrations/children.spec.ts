import { RetryOptions, type TaskFailedError } from 'nestjs-granary';
import { range } from '../support/range';
import { logged, TestHub } from '../support/test-hub';
import {
  attempts,
  broken,
  caught,
  gatedStep,
  orchestrator,
  reaches,
  runFlow,
  script,
  startFlow,
  step,
  Steps,
} from './flows';

const Identity = orchestrator('identity', function* (ctx, input: string) {
  return { id: ctx.instanceId, parent: ctx.parentInstanceId, input: yield* step(ctx, input) };
});
const Waiting = orchestrator('waiting', (ctx) => gatedStep(ctx, 'go'));

it('a child gets its input and an id, its own or a given one, and knows its parent', async () => {
  const flow = await startFlow(
    function* (ctx) {
      return yield* ctx.Task.all([
        ctx.callSubOrchestrator(Identity, 'a'),
        ctx.callSubOrchestrator(Identity, 'b'),
        ctx.callSubOrchestrator<{ id: string }>('IDENTITY', 'c', 'third'),
        ctx.callSubOrchestrator(Identity, 'd', { instanceId: 'fourth' }),
      ]);
    },
    [Identity],
  );
  const children = await flow.result();
  expect(children).toMatchObject(['a', 'b', 'c', 'd'].map((input) => ({ input, parent: flow.id })));
  const ids = children.map(({ id }) => id);
  expect(new Set(ids).size).toBe(4);
  expect(ids.slice(2)).toEqual(['third', 'fourth']);
  expect(await flow.client.getStatus(ids[0]!)).toMatchObject({ parentInstanceId: flow.id, runtimeStatus: 'Completed' });
});

it('children run once each, on the silos that host them', async () => {
  const Parent = orchestrator('parent', function* (ctx) {
    const children = yield* ctx.Task.all(range(100).map((index) => ctx.callSubOrchestrator(Identity, `${index}`)));
    return children.map(({ input }) => Number(input));
  });
  const hub = await TestHub.create();
  await Promise.all([hub.silo([Identity, Steps]), hub.silo([Identity, Steps])]);
  const { client } = await hub.silo([Parent]);
  expect(await client.run(Parent)).toEqual(range(100));
  expect(script.events).toHaveLength(100);
});

it("a child's failure reaches its parent with the failure inside it", async () => {
  broken.add('a');
  const result = await runFlow(
    function* (ctx) {
      const { taskName, failureDetails } = (yield* caught(ctx.callSubOrchestrator(Identity, 'a'))) as TaskFailedError;
      return { taskName, failureDetails };
    },
    [Identity],
  );
  expect(result).toEqual({
    taskName: 'identity',
    failureDetails: {
      errorType: 'TaskFailedError',
      errorMessage: 'step failed: a is broken',
      innerFailure: { errorType: 'RangeError', errorMessage: 'a is broken' },
    },
  });
});

it('a retried child starts afresh under the same id, as often as its policy allows', async () => {
  broken.add('a');
  const running = runFlow(
    function* (ctx) {
      yield* ctx.callSubOrchestratorWithRetry(Identity, new RetryOptions(1, 3), 'a', 'child');
    },
    [Identity],
  );
  await expect(running).rejects.toThrow('a is broken');
  expect(attempts.map(({ instanceId }) => instanceId)).toEqual(['child', 'child', 'child']);
  expect(new Set(attempts.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
});

it('a retried child that succeeds gives its result', async () => {
  broken.add('go');
  const flow = await startFlow(
    function* (ctx) {
      return yield* ctx.callSubOrchestrator(Waiting, undefined, { instanceId: 'c', retry: { attempts: 2, delay: 1 } });
    },
    [Waiting],
  );
  await reaches(flow.client, 'c', 'Running');
  await flow.client.raiseEvent('c', 'go');
  await flow.records('AttemptFailed');
  broken.clear();
  await reaches(flow.client, 'c', 'Running');
  await flow.client.raiseEvent('c', 'go');
  expect(await flow.result()).toBe('go');
});

it("a child cannot take another instance's id, and its parent's end leaves that instance alone", async () => {
  const flow = await startFlow(
    function* (ctx) {
      yield* ctx.waitForExternalEvent('start');
      const refusal = yield* caught(ctx.callSubOrchestrator(Waiting, undefined, 'taken'));
      yield* ctx.Task.any([ctx.callSubOrchestrator(Waiting, undefined, 'taken'), ctx.Task.all([])]);
      return (refusal.cause as { code: string }).code;
    },
    [Waiting],
  );
  await flow.client.startNew(Waiting, { instanceId: 'taken' });
  await flow.raise('start');
  expect(await flow.result()).toBe('GRANARY_INSTANCE_EXISTS');
  await flow.client.raiseEvent('taken', 'go');
  expect(await flow.client.waitForCompletion('taken')).toBe('go');
});

it('a child that the hub has never hosted fails its step, or is logged if nobody waits for it', async () => {
  const message = await runFlow(function* (ctx) {
    const error = yield* caught(ctx.callSubOrchestrator('missing'));
    ctx.callSubOrchestrator('absent', undefined, { detached: true });
    return error.message;
  });
  expect(message).toMatch('has ever hosted the orchestrator "missing"');
  expect(logged).toContainEqual(expect.stringContaining('could not start the sub-orchestration absent'));
});

it.each(['returns', 'throws', 'is terminated', 'is canceled', 'continues as new'])(
  'when a parent %s, its descendants are terminated unless they are detached',
  async (end) => {
    const Middle = orchestrator('middle', function* (ctx) {
      yield* ctx.callSubOrchestrator(Waiting, undefined, 'grandchild');
    });
    const flow = await startFlow(
      function* (ctx) {
        if (ctx.getInput()) return;
        ctx.callSubOrchestrator(Waiting, undefined, { instanceId: 'detached', detached: true });
        yield* ctx.Task.any([ctx.callSubOrchestrator(Middle, undefined, 'child'), ctx.waitForExternalEvent('end')]);
        if (end === 'throws') throw new Error('no');
        if (end === 'continues as new') ctx.continueAsNew(true);
      },
      [Middle, Waiting],
    );
    const { client, id } = flow;
    await reaches(client, 'grandchild', 'Running');
    if (end === 'is terminated') await client.terminate(id);
    else if (end === 'is canceled') await client.cancel(id);
    else await flow.raise('end');

    expect((await reaches(client, 'child', 'Terminated')).output).toBe('Its parent has ended.');
    await reaches(client, 'grandchild', 'Terminated');
    await client.raiseEvent('detached', 'go');
    expect(await client.waitForCompletion('detached')).toBe('go');
  },
);

it('a child that an operator terminates fails the step of its parent', async () => {
  const flow = await startFlow(
    function* (ctx) {
      return (yield* caught(ctx.callSubOrchestrator(Waiting, undefined, 'child'))).message;
    },
    [Waiting],
  );
  await reaches(flow.client, 'child', 'Running');
  await flow.client.terminate('child', 'not needed');
  expect(await flow.result()).toBe('waiting failed: not needed');
});

it('a child that continues as new answers its parent from its last run', async () => {
  const Countdown = orchestrator('countdown', function* (ctx, left: number) {
    if (left > 0) ctx.continueAsNew(left - 1);
    return yield* step(ctx, `${left} left`);
  });
  const result = await runFlow(
    function* (ctx) {
      return yield* ctx.callSubOrchestrator(Countdown, 2);
    },
    [Countdown],
  );
  expect(result).toBe('0 left');
});
