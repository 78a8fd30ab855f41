import { Injectable, type Provider } from '@nestjs/common';
import {
  Activity,
  type ActivityContext,
  type DurableClient,
  type GranaryOptions,
  type Orchestration,
  type OrchestrationContext,
  Orchestrator,
  type OrchestratorOptions,
  type RuntimeStatus,
} from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { useScript } from '../support/script';

type Code<Input, Output> = (ctx: OrchestrationContext, input: Input) => Orchestration<Output>;

export const script = useScript();
/** The steps that fail for as long as they are in here. */
export const broken = new Set<string>();
/** What each step was given, at each attempt. */
export const attempts: (ActivityContext & { step: string })[] = [];

beforeEach(() => {
  broken.clear();
  attempts.length = 0;
});

@Injectable()
export class Steps {
  @Activity('step')
  async step(step: string, ctx: ActivityContext): Promise<string> {
    const { idempotencyKey, attempt, signal, name, instanceId } = ctx;
    attempts.push({ step, idempotencyKey, attempt, signal, name, instanceId });
    await script.step(step);
    if (broken.has(step)) throw new RangeError(`${step} is broken`);
    return step;
  }
}

/** An activity that gives its own name, and that the test can watch, hold and break. */
export function step(ctx: OrchestrationContext, name: string) {
  return ctx.activities(Steps).step(name);
}

export function orchestrator<Output, Input = undefined>(
  name: string,
  code: Code<Input, Output>,
  options?: OrchestratorOptions,
): new () => { run: Code<Input, Output> } {
  @Orchestrator(name, options)
  class Flow {
    *run(ctx: OrchestrationContext, input: Input): Orchestration<Output> {
      return yield* code(ctx, input);
    }
  }
  return Flow;
}

/** Hosts the code as the orchestrator `flow`, beside `Steps`, and starts an instance of it. */
export async function startFlow<Output>(
  code: Code<undefined, Output>,
  others: Provider[] = [],
  options?: GranaryOptions,
) {
  const Flow = orchestrator('flow', code);
  const app = await startEmbedded([Flow, Steps, ...others], options);
  const { client } = app;
  const id = await client.startNew(Flow);
  return {
    ...app,
    id,
    result: () => client.waitForCompletion(id, { timeout: '20s' }),
    raise: (name: string, value?: unknown) => client.raiseEvent(id, name, value),
    reaches: (status: RuntimeStatus) => reaches(client, id, status),
    shows: (customStatus: unknown) => shows(client, id, customStatus),
    records: (type: string, times?: number) => records(client, id, type, times),
  };
}

export async function runFlow<Output>(...args: Parameters<typeof startFlow<Output>>): Promise<Output> {
  return (await startFlow(...args)).result();
}

export function reaches(client: DurableClient, id: string, runtimeStatus: RuntimeStatus) {
  return eventually(async () => {
    const status = await client.getStatus(id);
    expect(status).toMatchObject({ runtimeStatus });
    return status;
  });
}

export function shows(client: DurableClient, id: string, customStatus: unknown): Promise<void> {
  return eventually(async () => expect((await client.getStatus(id)).customStatus).toEqual(customStatus));
}

/** Waits until the history has that many entries of the type. */
export function records(client: DurableClient, id: string, type: string, times = 1): Promise<void> {
  return eventually(async () => {
    const { history = [] } = await client.getStatus(id, { showHistory: true });
    expect(history.filter(({ EventType }) => EventType === type)).toHaveLength(times);
  });
}

/** Gives what the task throws. */
export function* caught(task: Iterable<unknown>): Orchestration<Error> {
  try {
    yield* task as Orchestration;
  } catch (error) {
    return error as Error;
  }
  throw new Error('The task did not fail.');
}

/** For code that must not go on before the test has done something. */
export function* gatedStep(ctx: OrchestrationContext, name: string): Orchestration<string> {
  yield* ctx.waitForExternalEvent(name);
  return yield* step(ctx, name);
}
