import {
  Grain,
  GrainContext,
  GrainMethod,
  type Grains,
  type GrainState,
  InjectState,
  StatelessWorker,
} from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { failureOf } from '../support/script';
import { TestHub } from '../support/test-hub';

@Grain('Counter')
class Counter {
  readonly field = 1;

  constructor(
    @InjectState(() => ({ count: 0, log: [] })) readonly state: GrainState<{ count: number; log: string[] }>,
    private readonly ctx: GrainContext,
  ) {}

  onActivate() {}

  @GrainMethod() add(amount: number): number {
    this.state.update((state) => {
      state.count += amount;
    });
    return this.state.value.count;
  }

  @GrainMethod() async identity(): Promise<{ type: string; key: string }> {
    return { type: this.ctx.type, key: this.ctx.key };
  }

  unmarked() {}

  private secret() {}
}

@StatelessWorker('echo')
class Echo {
  constructor(private readonly ctx: GrainContext) {}

  @GrainMethod() key(): string {
    return this.ctx.key;
  }
}

/** Never run: the type check fails if a line that is marked does compile. */
export async function typeChecks(grains: Grains, { state }: Counter): Promise<unknown[]> {
  const counter = grains.get(Counter, 'a');
  const count: Promise<number> = counter.add(1);
  const key: string = (await grains.get<Counter>('counter', 'a').identity()).key;
  // @ts-expect-error -- an argument of the wrong type
  await counter.add('1');
  // @ts-expect-error -- a missing argument
  await counter.add();
  // @ts-expect-error -- an argument too many
  await counter.add(1, 2);
  // @ts-expect-error -- a result of the wrong type
  const text: string = await counter.add(1);
  // @ts-expect-error -- every result is a promise
  const now: number = counter.add(1);
  // @ts-expect-error -- a signal has no result
  const signalled: number = await grains.signal(Counter, 'a').add(1);
  // @ts-expect-error -- a signal's arguments are checked too
  await grains.signal(Counter, 'a').add('1');
  // @ts-expect-error -- a broadcast has no result
  const broadcast: string = await grains.broadcast(Echo).key();
  // @ts-expect-error -- only methods
  const { field } = counter;
  // @ts-expect-error -- no hooks
  const { onActivate } = counter;
  // @ts-expect-error -- nothing private
  const { secret } = counter;
  // @ts-expect-error -- the value is read-only
  state.value.count = 1;
  // @ts-expect-error -- at every level
  state.value.log[0] = 'x';
  // @ts-expect-error -- an async callback
  state.update(async (value) => void value.count++);
  // @ts-expect-error -- a callback that returns a value
  state.update((value) => ({ ...value, count: 1 }));
  state.update(({ log }) => log.forEach(console.log));
  return [count, key, text, now, signalled, broadcast, field, onActivate, secret];
}

describe('a reference', () => {
  it('reaches one grain by its class or by its name in any case', async () => {
    const hub = await TestHub.create();
    const [silo, client] = [await hub.silo([Counter]), await hub.client()];
    expect(await silo.grains.get(Counter, 'a').add(1)).toBe(1);
    expect(await client.grains.get(Counter, 'a').add(1)).toBe(2);
    expect(await client.grains.get<Counter>('COUNTER', 'a').add(1)).toBe(3);
    expect(await client.grains.get(Counter, 'a').identity()).toEqual({ type: 'counter', key: 'a' });
  });

  it("needs a key for a grain, and has the key '0' for a worker", async () => {
    const { grains } = await startEmbedded([Counter, Echo]);
    expect(() => grains.get(Counter)).toThrow('needs a key');
    await expect(grains.get<Counter>('counter').add(1)).rejects.toThrow('needs a key');
    expect(await Promise.all([grains.get(Echo).key(), grains.get<Echo>('echo').key()])).toEqual(['0', '0']);
  });

  it('calls only marked methods, and only types that the hub has hosted', async () => {
    const hub = await TestHub.create();
    for (const { grains } of [await hub.silo([Counter]), await hub.client()]) {
      for (const name of ['unmarked', 'secret', 'onActivate', 'constructor', '__proto__']) {
        expect(await failureOf(grains.get<Record<string, () => void>>('counter', 'a')[name]!())).toMatchObject({
          code: 'GRANARY_UNKNOWN_METHOD',
          message: `"counter" has no method '${name}' that is marked @GrainMethod(). It has: add, identity.`,
        });
      }
      expect(await failureOf(grains.get(Echo).key())).toMatchObject({ code: 'GRANARY_UNKNOWN_TYPE' });
      expect(() => grains.get(Date, 'a')).toThrow('is not marked @Grain()');
      expect(() => grains.get('a.b', 'a')).toThrow('A grain type is');
    }
  });

  it('waits for a type whose silos are away, up to callTimeout', async () => {
    const hub = await TestHub.create();
    const [patient, hasty] = [await hub.silo([]), await hub.client([], { callTimeout: '500ms' })];
    await (await hub.silo([Counter])).app.close();
    const waiting = patient.grains.get(Counter, 'a').add(1);
    expect(await failureOf(hasty.grains.get(Counter, 'a').add(10))).toMatchObject({
      code: 'GRANARY_UNAVAILABLE',
      message: expect.stringContaining('It did not run'),
    });
    await hub.silo([Counter]);
    expect(await waiting).toBe(1);
  });

  it('makes no call when it is awaited or printed', async () => {
    const counter = (await startEmbedded([Counter])).grains.get(Counter, 'a');
    expect((await Promise.resolve(counter)) === counter).toBe(true);
    expect(`${counter as unknown as string}`).toBe('[object GrainReference]');
  });
});
