import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { Injectable, NotFoundException } from '@nestjs/common';
import { Activity, type ActivityContext, NonRetryableError, RetryOptions } from 'nestjs-granary';
import { Call, Spread } from '../fixtures/calling';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { useScript } from '../support/script';
import { runSql } from '../support/sql';
import { TestHub } from '../support/test-hub';
import { call, causeOf, startCall, untilWaiting } from './call';

const MIB = 1024 * 1024;
const script = useScript();
const tenant = new AsyncLocalStorage<string>();

@Injectable()
class Jobs {
  readonly seen: ActivityContext[] = [];
  isBroken = true;

  @Activity('echo')
  echo(input: unknown, ctx: ActivityContext): unknown {
    this.seen.push(ctx);
    return input;
  }

  @Activity('text')
  text(length: number, ctx: ActivityContext): string {
    this.seen.push(ctx);
    return 'x'.repeat(length);
  }

  @Activity('flaky', { retry: { attempts: 3, delay: 1 } })
  flaky(failures: number, ctx: ActivityContext): number {
    this.seen.push(ctx);
    if (this.isBroken && ctx.attempt <= failures) throw new NotFoundException(`attempt ${ctx.attempt}`);
    return ctx.attempt;
  }

  @Activity('refuse', { retry: { attempts: 3, delay: 1 } })
  refuse(isMarked: boolean, ctx: ActivityContext): never {
    this.seen.push(ctx);
    throw isMarked ? Object.assign(new Error('no'), { nonRetryable: true }) : new NonRetryableError('no');
  }

  @Activity('hang', { timeout: 50 })
  async hang(_: void, ctx: ActivityContext): Promise<string> {
    this.seen.push(ctx);
    await once(ctx.signal, 'abort');
    return 'too late';
  }

  @Activity('narrow', { concurrency: 2 })
  async narrow(input: number): Promise<number> {
    await script.step('narrow');
    return input;
  }

  @Activity('tenant')
  async tenant(): Promise<string | undefined> {
    return tenant.getStore() ?? (await Promise.resolve(), tenant.getStore());
  }
}

const PLACES = {
  'this service': async (hub: TestHub) => {
    const silo = await hub.silo([Call, Spread, Jobs]);
    return [silo, silo];
  },
  'another silo': (hub: TestHub) => Promise.all([hub.silo([Call, Spread]), hub.silo([Jobs])]),
  'a process on NATS alone': (hub: TestHub) => Promise.all([hub.silo([Call, Spread]), hub.client([Jobs])]),
};

describe.each(Object.entries(PLACES))('an activity in %s', (_, boot) => {
  async function start() {
    const hub = await TestHub.create();
    const [silo, worker] = await tenant.run('boot', () => boot(hub));
    const jobs = worker!.app.get(Jobs);
    return { client: silo!.client, jobs, attempts: () => jobs.seen.splice(0).map(({ attempt }) => attempt) };
  }

  it("gets its input and a context of its own, and nothing of its caller's", async () => {
    const { client, jobs } = await start();
    const input = { at: new Date(5), big: 7n, bytes: Buffer.from('a'), map: new Map([[1, undefined]]) };
    const id = await startCall(client, 'ECHO', input);
    expect(await client.waitForCompletion(id)).toEqual(input);
    expect(jobs.seen).toMatchObject([{ name: 'echo', instanceId: id, attempt: 1 }]);
    expect(jobs.seen[0]!.signal.aborted).toBe(false);

    await client.run(Spread, { input: { name: 'echo', inputs: [1, 1] } });
    expect(new Set(jobs.seen.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
    expect(await tenant.run('a', () => call(client, 'tenant'))).toBeUndefined();
  });

  it("is retried by its own policy or by the call's, unless its error forbids that", async () => {
    const { client, attempts } = await start();
    expect(await call(client, 'flaky', 2)).toBe(3);
    expect(attempts()).toEqual([1, 2, 3]);
    expect(await causeOf(call(client, 'flaky', 9))).toMatchObject({ name: 'NotFoundException', message: 'attempt 3' });
    expect(await call(client, 'flaky', 4, { retry: { attempts: 5, delay: 1 } })).toBe(5);
    expect(await causeOf(call(client, 'flaky', 1, { retry: { attempts: 1 } }))).toMatchObject({ message: 'attempt 1' });

    attempts();
    await causeOf(call(client, 'refuse', true));
    await causeOf(call(client, 'refuse', false, { retry: { attempts: 5, delay: 1 } }));
    expect(attempts()).toEqual([1, 1]);
  });

  it('has one idempotency key for all its attempts, and after a rewind', async () => {
    const { client, jobs } = await start();
    const id = await startCall(client, 'flaky', 9);
    await causeOf(client.waitForCompletion(id));
    jobs.isBroken = false;
    await client.rewind(id);
    await client.waitForCompletion(id);
    const { idempotencyKey } = jobs.seen[0]!;
    expect(jobs.seen).toMatchObject([1, 2, 3, 1].map((attempt) => ({ attempt, idempotencyKey })));
  });

  it("is aborted at its own timeout or at the call's, which uses up an attempt", async () => {
    const { client, jobs } = await start();
    const timedOut = (time: string) => ({
      code: 'GRANARY_ACTIVITY_TIMEOUT',
      message: expect.stringMatching(`hang did not finish within ${time}`) as string,
    });
    expect(await causeOf(call(client, 'hang'))).toMatchObject(timedOut('50'));
    const options = { timeout: 70, retry: { attempts: 2, delay: 1 } };
    expect(await causeOf(call(client, 'hang', undefined, options))).toMatchObject(timedOut('70'));
    expect(jobs.seen.map(({ signal }): unknown => signal.reason)).toMatchObject(['50', '70', '70'].map(timedOut));
  });

  it('is aborted when its instance ends', async () => {
    const { client, jobs } = await start();
    const id = await startCall(client, 'hang', undefined, { timeout: '1h' });
    await eventually(() => expect(jobs.seen).toHaveLength(1));
    await client.terminate(id);
    await eventually(() => expect(jobs.seen[0]!.signal.reason).toMatchObject({ code: 'GRANARY_CANCELED' }));
  });

  it('runs no more at once than its concurrency, and holds up no other activity', async () => {
    const { client } = await start();
    const gate = script.hold('narrow');
    const id = await client.startNew(Spread, { input: { name: 'narrow', inputs: range(10) } });
    await script.seen('narrow', 2);
    expect(await call(client, 'echo', 1)).toBe(1);
    expect(script.count('narrow')).toBe(2);
    gate.open();
    expect(await client.waitForCompletion(id)).toEqual(range(10));
    expect(script.count('narrow')).toBe(10);
  });
});

describe('an activity', () => {
  it('runs in an embedded hub', async () => {
    const { client } = await startEmbedded([Call, Jobs]);
    expect(await tenant.run('a', () => call(client, 'tenant'))).toBeUndefined();
    expect(await call(client, 'flaky', 1)).toBe(2);
    await untilWaiting(client, await startCall(client, 'unknown'), 'unknown');
  });

  it('takes and gives 16 MiB across processes, and is not run again for a result beyond that', async () => {
    const hub = await TestHub.create();
    const [{ client }, { app }] = await Promise.all([hub.silo([Call], { lease: '20s' }), hub.client([Jobs])]);
    const text = 'x'.repeat(16 * MIB - 100);
    expect((await call(client, 'echo', text)) === text).toBe(true);
    const error = await causeOf(call(client, 'text', 17 * MIB, { retry: { attempts: 3, delay: 1 } }));
    expect(error.code).toBe('GRANARY_VALUE_TOO_LARGE');
    expect(error.message).toContain('the activity ran');
    expect(app.get(Jobs).seen).toHaveLength(2);
  });

  it('runs locally while there is room, and elsewhere beyond that', async () => {
    const hub = await TestHub.create();
    const [{ client, app }, other] = await Promise.all([hub.silo([Spread, Jobs]), hub.client([Jobs])]);
    const gate = script.hold('narrow');
    const id = await client.startNew(Spread, { input: { name: 'narrow', inputs: range(9) } });
    await script.seen('narrow', 4);
    await client.run(Spread, { input: { name: 'echo', inputs: range(20) } });
    expect([app, other.app].map((each) => each.get(Jobs).seen.length)).toEqual([20, 0]);
    expect(script.count('narrow')).toBe(4);
    gate.open();
    expect(await client.waitForCompletion(id)).toEqual(range(9));
  });

  it('uses up no attempt when a worker that another silo has filled refuses it', async () => {
    const hub = await TestHub.create();
    const [first, second] = await Promise.all([hub.silo([Spread]), hub.silo([Call]), hub.client([Jobs])]);
    const gate = script.hold('narrow');
    await first.client.startNew(Spread, { input: { name: 'narrow', inputs: range(2) } });
    await script.seen('narrow', 2);
    const id = await startCall(second.client, 'narrow', 7);
    await call(second.client, 'echo');
    expect(script.count('narrow')).toBe(2);
    gate.open();
    expect(await second.client.waitForCompletion(id)).toBe(7);
  });

  it("waits between attempts as Azure's RetryOptions say", async () => {
    const hub = await TestHub.create();
    const { client } = await hub.silo([Call, Jobs]);
    const capped = { backoffCoefficient: 3, maxRetryIntervalInMilliseconds: 100 };
    const brief = { retryTimeoutInMilliseconds: 60_000 };
    for (const [retry, message] of [
      [Object.assign(new RetryOptions(10, 5), capped), 'attempt 5'],
      [new RetryOptions(7, 3), 'attempt 3'],
      [Object.assign(new RetryOptions(61_000, 5), brief), 'attempt 1'],
    ] as const) {
      expect(await causeOf(call(client, 'flaky', 9, { retry }))).toMatchObject({ message });
    }
    const query = 'SELECT events FROM granary_histories WHERE hub = ? ORDER BY run, seq';
    const waits = (await runSql<{ events: Buffer }>(hub.databaseUrl, query, [hub.name]))
      .flatMap(({ events }) => JSON.parse(events.toString()) as { type: string; at: number; dueAt: number }[])
      .flatMap(({ type, at, dueAt }) => (type === 'AttemptFailed' ? [dueAt - at] : []));
    expect(waits).toEqual([10, 30, 90, 100, 7, 7]);
  });
});
