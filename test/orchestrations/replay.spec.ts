import { type CallHandler, Injectable, type NestInterceptor, UseInterceptors } from '@nestjs/common';
import { Activity, type OrchestrationContext, Orchestrator } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { logged, TestHub } from '../support/test-hub';
import {
  broken,
  caught,
  gatedStep,
  orchestrator,
  reaches,
  records,
  script,
  shows,
  startFlow,
  step,
  Steps,
} from './flows';

it('an evicted instance replays to the same times, ids and results, and repeats no work and no log line', async () => {
  broken.add('bad');
  const passes: { isReplaying: boolean; seen: unknown[] }[] = [];
  const flow = await startFlow(
    function* (ctx) {
      const seen: unknown[] = [ctx.currentUtcDateTime, ctx.newGuid()];
      ctx.logger.log('line 1');
      seen.push(yield* step(ctx, 'good'), (yield* caught(step(ctx, 'bad'))).message);
      yield* ctx.createTimer(5);
      seen.push(ctx.currentUtcDateTime, ctx.newGuid());
      ctx.logger.warn('line 2');
      passes.push({ isReplaying: ctx.isReplaying, seen });
      yield* ctx.waitForExternalEvent('end');
      ctx.logger.error('line 3');
      return ctx.isReplaying;
    },
    [],
    { idleTimeout: '100ms' },
  );
  await eventually(async () => {
    await flow.raise('wake up');
    // An event keeps it in memory, so the next one must leave it time to go idle.
    await eventually(() => expect(passes.length).toBeGreaterThan(1), 600);
  }, 30_000);
  await flow.raise('end');
  expect(await flow.result()).toBe(false);
  expect(passes[0]!.isReplaying).toBe(false);
  expect(passes[1]).toEqual({ isReplaying: true, seen: passes[0]!.seen });
  expect(script.events).toEqual(['good', 'bad']);
  expect(logged.filter((line) => line.startsWith('line'))).toEqual(['line 1', 'line 2', 'line 3']);
});

it('a history that was recorded without instrumentation replays with it, under another logger', async () => {
  const measured: string[] = [];
  const lines: unknown[] = [];
  const meter: NestInterceptor = { intercept: (_, next: CallHandler) => (measured.push('activity'), next.handle()) };
  @Injectable()
  class MeteredSteps {
    @Activity('step')
    @UseInterceptors(meter)
    step(name: string) {
      return name;
    }
  }
  const flowWith = (note: (ctx: OrchestrationContext, text: string) => void) =>
    orchestrator('flow', function* (ctx) {
      note(ctx, 'started');
      ctx.setCustomStatus([yield* step(ctx, 'a'), ctx.newGuid()]);
      const before = ctx.customStatus;
      note(ctx, 'waiting');
      yield* gatedStep(ctx, 'b');
      note(ctx, 'finished');
      return before;
    });
  const hub = await TestHub.create();
  const plain = await hub.silo([flowWith(() => undefined), Steps]);
  const id = await plain.client.startNew('flow');
  await records(plain.client, id, 'TaskCompleted');
  const { customStatus } = await plain.client.getStatus(id);
  await plain.app.close();

  const Metered = flowWith((ctx, text) => {
    ctx.logger.debug(`${text} at ${ctx.currentUtcDateTime.toISOString()}`);
    if (!ctx.isReplaying) measured.push(text);
  });
  const { app, client } = await hub.silo([Metered, MeteredSteps]);
  const note = (line: unknown) => void lines.push(line);
  app.useLogger({ log: note, warn: note, error: note, debug: note });
  await client.raiseEvent(id, 'b');
  expect(await client.waitForCompletion(id)).toEqual(customStatus);
  expect(measured).toEqual(['activity', 'finished']);
  expect(lines.filter((line) => / at 2/.test(String(line)))).toEqual([expect.stringMatching(/^finished at/)]);
});

describe('code that no longer matches', () => {
  it('parks the instance with both steps shown, and it goes on after the rollback', async () => {
    const hub = await TestHub.create();
    const deploy = (order: string) => hub.spawn('swapping-silo', {}, { ORDER: order });
    const original = await deploy('reserve,charge');
    const { client } = await hub.client();
    const id = await client.startNew('checkout');
    await shows(client, id, 'asleep');
    await original.stop();

    const swapped = await deploy('charge,reserve');
    await client.raiseEvent(id, 'wake', 'kept');
    expect((await reaches(client, id, 'Suspended')).parkedReason).toBe(
      'At step 0 the history has the activity reserve, but the code asks for the activity charge.',
    );
    await swapped.stop();
    expect(swapped.output).toContain('is parked until its code matches again');

    const restored = await deploy('reserve,charge');
    expect(await client.waitForCompletion(id, { timeout: '20s' })).toBe('kept');
    await restored.stop();
    expect([original, swapped, restored].flatMap(({ output }) => output.match(/ran \w+/g) ?? [])).toEqual([
      'ran reserve',
      'ran charge',
    ]);
  });

  it("parks apart from a user's suspension: neither ends the other", async () => {
    const Good = orchestrator('flow', (ctx) => gatedStep(ctx, 'a'));
    const hub = await TestHub.create();
    const first = await hub.silo([Good, Steps]);
    const { client } = await hub.client();
    const [resumed, suspended, terminated] = ['resumed', 'suspended', 'terminated'] as const;
    for (const instanceId of [resumed, suspended, terminated]) {
      await client.startNew(Good, { instanceId });
      await reaches(client, instanceId, 'Running');
    }
    await first.app.close();

    const second = await hub.silo([orchestrator('flow', (ctx) => gatedStep(ctx, 'b'))]);
    for (const id of [resumed, suspended, terminated]) {
      await client.suspend(id);
      await client.raiseEvent(id, 'a');
    }
    await client.resume(resumed);
    await client.terminate(terminated);
    await reaches(client, terminated, 'Terminated');
    await records(client, resumed, 'ExecutionResumed');
    await records(client, suspended, 'EventRaised');
    expect((await reaches(client, resumed, 'Suspended')).parkedReason).toBeDefined();
    await second.app.close();

    await hub.silo([Good, Steps]);
    expect(await client.waitForCompletion(resumed)).toBe('a');
    await eventually(async () => expect((await client.getStatus(suspended)).parkedReason).toBeUndefined());
    await reaches(client, suspended, 'Suspended');
    await client.resume(suspended);
    expect(await client.waitForCompletion(suspended)).toBe('a');
  });
});

describe('versions', () => {
  class Flow {
    *run(ctx: OrchestrationContext, rounds: number = 1) {
      yield* ctx.waitForExternalEvent('go');
      if (rounds > 1) ctx.continueAsNew(rounds - 1);
      return `${this.constructor.name} ${ctx.version}`;
    }
  }
  @Orchestrator('flow', { version: '9' })
  class Old extends Flow {}
  @Orchestrator('flow', { version: '10' })
  class New extends Flow {}

  it('run side by side, and an instance stays on its own, even through continueAsNew', async () => {
    const hub = await TestHub.create();
    const old = await hub.silo([Old]);
    const early = await old.client.startNew('flow', { input: 2 });
    const { client } = await hub.silo([New]);
    const ids = [early, await client.startNew('flow'), await client.startNew('flow', { version: '9' })];
    await old.app.close();
    for (const id of [early, ...ids]) await client.raiseEvent(id, 'go');
    expect(await client.waitForCompletion(ids[1]!)).toBe('New 10');
    expect(await client.getStatus(early)).toMatchObject({ runtimeStatus: 'Running', version: '9' });

    await hub.silo([Old, New]);
    expect(await Promise.all(ids.map((id) => client.waitForCompletion(id)))).toEqual(['Old 9', 'New 10', 'Old 9']);
  });

  it("of a child are the latest, its class's or the one that is asked for", async () => {
    const flow = await startFlow(
      function* (ctx) {
        const children = [
          ctx.callSubOrchestrator('child', 1, 'a'),
          ctx.callSubOrchestrator('child', 1, 'b', '1'),
          ctx.callSubOrchestrator(First, undefined, 'c'),
        ];
        return [yield* ctx.Task.all(children), (yield* caught(ctx.callSubOrchestrator('child', 1, 'd', '3'))).message];
      },
      [First, orchestrator('child', tellVersion, { version: '2' })],
    );
    expect(await flow.result()).toEqual([['2', '1', '1'], expect.stringContaining('"child" in the version 3')]);
  });
});

function* tellVersion(ctx: OrchestrationContext) {
  return yield* step(ctx, ctx.version!);
}
const First = orchestrator('child', tellVersion, { version: '1' });
