import { range } from '../support/range';
import { startEmbedded } from '../support/embedded';
import { failureOf } from '../support/script';
import { attempts, orchestrator, runFlow, script, startFlow, step, Steps } from './flows';

it('the context tells the id, the version and the input', async () => {
  const Flow = orchestrator(
    'flow',
    function* (ctx, input: Map<string, Date>) {
      input.clear();
      yield* step(ctx, 'a');
      return [ctx.instanceId, ctx.parentInstanceId, ctx.version, ctx.isReplaying, ctx.getInput()];
    },
    { version: '1.2' },
  );
  const { client } = await startEmbedded([Flow, Steps]);
  const input = new Map([['at', new Date(7)]]);
  expect(await client.run(Flow, { input, instanceId: 'mine' })).toEqual(['mine', undefined, '1.2', false, input]);
});

it('the last custom status wins, as it was when it was set, and outlasts the instance', async () => {
  const flow = await startFlow(function* (ctx) {
    const status = { done: 1 };
    ctx.setCustomStatus('overwritten');
    ctx.setCustomStatus(status);
    status.done++;
    const seen = ctx.customStatus;
    yield* ctx.waitForExternalEvent('clear');
    ctx.setCustomStatus(undefined);
    yield* ctx.waitForExternalEvent('end');
    ctx.setCustomStatus('last');
    return seen;
  });
  await flow.shows({ done: 1 });
  await flow.raise('clear');
  await flow.shows(undefined);
  await flow.raise('end');
  expect(await flow.result()).toEqual({ done: 1 });
  await flow.shows('last');
});

it('newGuid gives a different UUID for each call, run and instance, even under a reused id', async () => {
  const Flow = orchestrator('flow', function* (ctx, earlier: string[]) {
    const guids = [...earlier, ctx.newGuid(), ctx.newGuid('same'), ctx.newGuid('same')];
    if (earlier.length === 0) ctx.continueAsNew(guids);
    yield* ctx.Task.all([]);
    return guids;
  });
  const { client } = await startEmbedded([Flow]);
  const guids = [];
  for (const instanceId of ['a', 'b', 'a'])
    guids.push(...(await client.run(Flow, { input: [], instanceId, ifExists: 'replace' })));
  expect(new Set(guids).size).toBe(18);
  for (const guid of guids) expect(guid).toMatch(/^[\da-f]{8}-[\da-f]{4}-5[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/);
});

it('a result that cannot be carried fails the instance, with its path', async () => {
  const running = runFlow(function* (ctx) {
    return { tasks: [yield* step(ctx, 'a'), () => 1] };
  });
  await expect(running).rejects.toThrow(/tasks\[1\]/);
});

describe('continueAsNew', () => {
  it('takes effect at the return, with the same id and a fresh history', async () => {
    const Flow = orchestrator('flow', function* (ctx, round: number) {
      if (round < 3) yield ctx.continueAsNew(round + 1) as never;
      return yield* step(ctx, `round ${round}`);
    });
    const { client } = await startEmbedded([Flow, Steps]);
    expect(await client.run(Flow, { input: 1, instanceId: 'loop' })).toBe('round 3');
    expect(script.events).toEqual(['round 1', 'round 2', 'round 3']);
    expect(new Set(attempts.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
    const { input, history } = await client.getStatus('loop', { showHistory: true });
    expect(input).toBe(3);
    expect(history!.map(({ EventType }) => EventType)).toEqual([
      'ExecutionStarted',
      'TaskCompleted',
      'ExecutionCompleted',
    ]);
  });

  it.each(['running', 'suspended'])('loses no event that is raised while the instance is %s', async (state) => {
    const flow = await startFlow(function* (ctx) {
      const items = [...(ctx.getInput<number[] | undefined>() ?? []), yield* ctx.waitForExternalEvent<number>('item')];
      if (items.length % 2) yield* step(ctx, 'a');
      if (items.length < 30) ctx.continueAsNew(items);
      return items;
    });
    if (state === 'suspended') await flow.client.suspend(flow.id);
    await Promise.all(range(30).map((item) => flow.raise('item', item)));
    if (state === 'suspended') await flow.client.resume(flow.id);
    expect(await flow.result()).toEqual(range(30));
  });

  it('is undone by a throw', async () => {
    const running = runFlow(function* (ctx) {
      ctx.continueAsNew();
      throw new Error(yield* step(ctx, 'thrown'));
    });
    await expect(running).rejects.toThrow('ended as Failed: thrown');
    expect(script.events).toEqual(['thrown']);
  });

  it.each(['nothing', 'a time that has passed'])('can be terminated in a loop that waits for %s', async (awaited) => {
    const flow = await startFlow(function* (ctx) {
      if (awaited !== 'nothing') yield* ctx.createTimer(new Date(0));
      ctx.continueAsNew();
    });
    await flow.raise('unwanted');
    await flow.client.terminate(flow.id, 'enough');
    expect((await flow.reaches('Terminated')).output).toBe('enough');
  });
});

describe('a history', () => {
  it.each([
    ['maxHistoryEvents', 50],
    ['maxHistoryBytes', 20_000],
  ])('that outgrows %s fails its instance, which cannot catch that', async (limit, value) => {
    const flow = await startFlow(
      function* (ctx) {
        for (;;) yield* ctx.Task.any([step(ctx, 'x'.repeat(1000))]);
      },
      [],
      { limits: { [limit]: value } },
    );
    const error = await failureOf(flow.result());
    expect(error.cause).toMatchObject({ code: 'GRANARY_LIMIT_REACHED' });
    expect(error.message).toMatch(`(limits.${limit}). Use continueAsNew`);
    expect(script.events.length).toBeLessThanOrEqual(25);
  });

  it('starts none of a fan-out that is wider than the limit', async () => {
    const running = runFlow(
      function* (ctx) {
        yield* ctx.Task.all(range(1000).map(() => step(ctx, 'a')));
      },
      [],
      { limits: { maxHistoryEvents: 50 } },
    );
    await expect(running).rejects.toThrow('limits.maxHistoryEvents');
    expect(script.events).toEqual([]);
  });

  it('counts anew after continueAsNew', async () => {
    const result = await runFlow(
      function* (ctx) {
        const round = ctx.getInput<number | undefined>() ?? 1;
        yield* step(ctx, 'a');
        if (round < 20) ctx.continueAsNew(round + 1);
        return round;
      },
      [],
      { limits: { maxHistoryEvents: 10 } },
    );
    expect(result).toBe(20);
  });
});
