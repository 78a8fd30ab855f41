import {
  Grain,
  GrainContext,
  GrainMethod,
  type GrainState,
  InjectState,
  type Remindable,
  type TickStatus,
} from 'nestjs-granary';
import { eventually } from '../support/eventually';

export interface Seen extends TickStatus {
  key: string;
  name: string;
  arrivedAt: number;
}

type Step = (ctx: GrainContext, tick: Seen) => unknown;

/** What the recorders in this process have seen, and what the current test has them do. */
export const script = { seen: [] as Seen[], activated: [] as string[], onTick: undefined as Step | undefined };
let nextCall: (ctx: GrainContext) => unknown;

beforeEach(() => Object.assign(script, { seen: [], activated: [], onTick: undefined }));

@Grain('recorder')
export class Recorder implements Remindable {
  constructor(
    @InjectState(() => ({ ticks: 0 })) private readonly state: GrainState<{ ticks: number }>,
    private readonly ctx: GrainContext,
  ) {
    script.activated.push(ctx.key);
  }

  @GrainMethod()
  async run(): Promise<void> {
    await nextCall(this.ctx);
  }

  @GrainMethod()
  committedTicks(): number {
    return this.state.value.ticks;
  }

  async receiveReminder(name: string, tick: TickStatus): Promise<void> {
    const seen = { ...tick, key: this.ctx.key, name, arrivedAt: Date.now() };
    script.seen.push(seen);
    this.state.update((state) => void state.ticks++);
    await script.onTick?.(this.ctx, seen);
  }
}

/** Runs the code as one turn of the recorder, and gives its result. */
export async function inTurn<T>(
  recorder: { run(): Promise<void> },
  code: (ctx: GrainContext) => T,
): Promise<Awaited<T>> {
  let result!: Awaited<T>;
  nextCall = async (ctx) => (result = await code(ctx));
  await recorder.run();
  return result;
}

export function ticksOf(name: string): Seen[] {
  return script.seen.filter((tick) => tick.name === name);
}

/** Waits for the first ticks of the reminders with that name. */
export function firstTicks(name: string, count = 1): Promise<Seen[]> {
  return eventually(() => {
    expect(ticksOf(name).length).toBeGreaterThanOrEqual(count);
    return ticksOf(name).slice(0, count);
  }, 40_000);
}
