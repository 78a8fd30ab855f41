import {
  type DurableClient,
  Grain,
  GrainContext,
  GrainMethod,
  type GrainState,
  InjectState,
  type Orchestration,
  type OrchestrationContext,
  Orchestrator,
} from 'nestjs-granary';
import { eventually, type Gate } from '../support/eventually';

@Grain('notebook')
export class Notebook {
  static gate?: Gate;
  static activations = 0;

  constructor(
    @InjectState(() => ({ notes: [] })) private readonly state: GrainState<{ notes: unknown[] }>,
    private readonly ctx: GrainContext,
  ) {
    Notebook.activations++;
  }

  @GrainMethod()
  add(note: unknown): number {
    this.state.update(({ notes }) => void notes.push(note));
    return this.state.value.notes.length;
  }

  @GrainMethod()
  async spoil(): Promise<void> {
    this.add('spoilt');
    await this.ctx.grains.signal(Notebook, this.ctx.key).add('sent by a spoilt turn');
    await this.state.write();
    await Notebook.gate?.pass();
    throw Object.assign(new RangeError('blot'), { code: 'BLOT' });
  }

  @GrainMethod({ interleave: true, readOnly: true })
  notes(): unknown[] {
    return [...this.state.value.notes];
  }

  @GrainMethod()
  startTimer(): void {
    this.ctx.registerTimer(() => this.add('timer'), { dueTime: 0 });
  }

  @GrainMethod()
  leave(): void {
    this.ctx.deactivateOnIdle();
  }

  receiveReminder(): void {
    this.add('tick');
  }
}

type Body = (ctx: OrchestrationContext, input: unknown) => Generator<never, unknown, never> | Orchestration<unknown>;

/** An orchestrator for one test. */
export function orchestrator(name: string, body: Body) {
  @Orchestrator(name)
  class Scripted {
    *run(ctx: OrchestrationContext, input?: unknown): Orchestration<unknown> {
      return yield* body(ctx, input) as Orchestration<unknown>;
    }
  }
  return Scripted;
}

/** Locks the notebooks, and then does as each event `order` says. */
@Orchestrator('holder')
export class Holder {
  *run(ctx: OrchestrationContext, keys: string[]) {
    if (keys.length === 0) return yield* ctx.waitForExternalEvent('never');
    const books = keys.map((key) => ctx.entity(Notebook, key));
    ctx.setCustomStatus('acquiring');
    const lock = yield* ctx.lock(...books);
    for (let done = 'locked'; ;) {
      ctx.setCustomStatus(done);
      done = yield* ctx.waitForExternalEvent<string>('order');
      if (done === 'return') return;
      if (done === 'throw') throw new Error('gave up');
      if (done === 'continueAsNew') return ctx.continueAsNew([]);
      if (done === 'release') lock.release();
      else if (done === 'startTimer' || done === 'leave') yield* books[0]![done]();
      else yield* books[0]!.add(done);
    }
  }
}

export function shows(client: DurableClient, id: string, customStatus: string): Promise<void> {
  return eventually(async () => expect(await client.getStatus(id)).toMatchObject({ customStatus }), 30_000);
}

export async function hold(client: DurableClient, ...keys: string[]): Promise<string> {
  const id = await client.startNew(Holder, { input: keys });
  await shows(client, id, 'locked');
  return id;
}

/** Resolves once the holder has done it. */
export async function order(client: DurableClient, id: string, what: string): Promise<void> {
  await client.raiseEvent(id, 'order', what);
  await shows(client, id, what);
}

/** As committed, which a lock does not hide. */
export async function notesOf(client: DurableClient, key: string): Promise<unknown[] | undefined> {
  return (await client.readEntityState<{ notes: unknown[] }>({ name: 'notebook', key })).entityState?.notes;
}
