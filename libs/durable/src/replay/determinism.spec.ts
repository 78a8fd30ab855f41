import { DEFAULT_LIMITS, ErrorCodec, ValueCodec } from '@granary/core';
import type { InstanceRow } from '@granary/store';
import fc from 'fast-check';
import type { OrchestrationContext } from '../api/orchestration-context';
import type { Orchestration, Task } from '../api/task';
import { Episode } from '../hosting/episode';
import type { HistoryEvent } from './events';
import { isActive } from './ledger';
import { rewound } from './rewind';
import { Run } from './run';

type Node =
  | { op: 'activity' | 'child'; attempts: number }
  | { op: 'timer'; delay: number }
  | { op: 'wait'; name: string; timeout: number | undefined }
  | { op: 'sequence' | 'staggered' | 'all' | 'any' | 'deadline' | 'catch' | 'finally' | 'background'; parts: Node[] };

const MOVES = ['succeed', 'fail', 'raise', 'tick', 'suspend', 'resume', 'cancel'] as const;
type Move = { kind: (typeof MOVES)[number]; pick: number };

const SEED = Number(process.env.SEED ?? Date.now() % 2 ** 31);
const RUNS = Number(process.env.RUNS ?? 300);
const values = new ValueCodec(DEFAULT_LIMITS);
const errors = new ErrorCodec(values);

const { branch: programs } = fc.letrec<{ node: Node; branch: Node }>((tie) => ({
  node: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      fc.record({ op: fc.constantFrom('activity', 'child'), attempts: fc.integer({ min: 1, max: 3 }) }),
      fc.record({ op: fc.constant('timer'), delay: fc.nat(50) }),
      fc.record({
        op: fc.constant('wait'),
        name: fc.constantFrom('a', 'A', 'b'),
        timeout: fc.option(fc.nat(50), { nil: undefined, freq: 2 }),
      }),
    ),
    tie('branch'),
  ),
  branch: fc.record({
    op: fc.constantFrom('sequence', 'staggered', 'all', 'any', 'deadline', 'catch', 'finally', 'background'),
    parts: fc.array(tie('node'), { minLength: 1, maxLength: 4 }),
  }),
}));

const WEIGHTS = { succeed: 10, fail: 5, raise: 8, tick: 8, suspend: 2, resume: 4, cancel: 1 };
const moves = fc.array(
  fc.record({
    kind: fc.oneof(...MOVES.map((kind) => ({ arbitrary: fc.constant(kind), weight: WEIGHTS[kind] }))),
    pick: fc.nat(40),
  }),
  { maxLength: 60, size: 'max' },
);

/** Runs a program, and notes all that it can observe. */
class Interpreter {
  readonly trace: unknown[] = [];
  readonly waits: Task[] = [];

  constructor(private readonly program: Node) {}

  *run(ctx: OrchestrationContext): Orchestration<void> {
    ctx.continueAsNew(yield* this.evaluate(ctx, this.program));
  }

  private *evaluate(ctx: OrchestrationContext, node: Node): Orchestration {
    const result = yield* this.perform(ctx, node);
    this.trace.push([node.op, result, ctx.currentUtcDateTime.getTime(), ctx.newGuid()]);
    ctx.setCustomStatus(this.trace.length);
    return result;
  }

  private start(ctx: OrchestrationContext, node: Node): Task {
    if ('parts' in node) return ctx.fork(this.evaluate(ctx, node));
    if (node.op === 'timer') return ctx.createTimer(node.delay);
    if (node.op === 'wait') {
      this.waits.push(ctx.waitForExternalEvent(node.name, { timeout: node.timeout }));
      return this.waits.at(-1)!;
    }
    const options = { retry: { attempts: node.attempts, delay: 10 } };
    return node.op === 'child'
      ? ctx.callSubOrchestrator('child', this.trace.length, options)
      : ctx.callActivity(`work${this.trace.length}`, ctx.newGuid(), options);
  }

  private *inTurn(ctx: OrchestrationContext, nodes: Node[]): Orchestration {
    const results = [];
    for (const node of nodes) results.push(yield* this.evaluate(ctx, node));
    return results;
  }

  private *perform(ctx: OrchestrationContext, node: Node): Orchestration {
    if (!('parts' in node)) return yield* this.start(ctx, node);
    const { parts } = node;
    const startAll = () => parts.map((part) => this.start(ctx, part));
    switch (node.op) {
      case 'sequence':
        return yield* this.inTurn(ctx, parts);
      case 'staggered':
        for (const task of startAll().reverse()) this.trace.push([task.isCompleted, yield* task]);
        return null;
      case 'all':
        return yield* ctx.Task.all(startAll());
      case 'any': {
        const tasks = startAll();
        return [tasks.indexOf(yield* ctx.Task.any(tasks)), tasks.map(({ isCompleted }) => isCompleted)];
      }
      case 'deadline': {
        const timer = ctx.createTimer(30);
        yield* ctx.Task.any([timer, ctx.Task.all(startAll())]);
        timer.cancel();
        return timer.isCanceled;
      }
      case 'catch':
        try {
          return yield* this.evaluate(ctx, parts[0]!);
        } catch (error) {
          return [String(error), yield* this.inTurn(ctx, parts.slice(1))];
        }
      case 'finally':
        try {
          return yield* this.evaluate(ctx, parts[0]!);
        } finally {
          yield* this.inTurn(ctx, parts.slice(1));
        }
      case 'background':
        return ctx.fork(this.inTurn(ctx, parts)).isCompleted;
    }
  }
}

/** Plays the moves against a program, and rewinds it whenever it fails. */
function play(program: Node, script: Move[], isForgetful: boolean) {
  let history: HistoryEvent[] = [];
  let now = 0;
  let code!: Interpreter;
  let run!: Run;

  function act(action: (episode: Episode) => void): void {
    const episode = new Episode(run, {} as InstanceRow, now, errors);
    action(episode);
    history.push(...episode.events);
  }

  function load(): void {
    code = new Interpreter(program);
    run = new Run({ code, instanceId: 'id', name: 'flow', version: '', input: 'null', values, errors });
    for (const event of JSON.parse(JSON.stringify(history)) as HistoryEvent[]) run.replay(event);
    act((episode) => run.finishReplay('seed', now).forEach((event) => episode.record(event)));
    expect(run.mismatch).toBeUndefined();
  }

  function make({ kind, pick }: Move, index: number, episode: Episode): void {
    const out = [...run.ledger.open.values()].filter(
      (open) => isActive(open) || (open.step.kind === 'child' && open.dueAt === undefined),
    );
    const token = out[pick % out.length]?.token ?? '';
    const due = run.ledger.firstDue(now);
    const error = JSON.stringify({ name: 'Error', message: `fault ${index}`, fields: {} });
    if (kind === 'succeed') episode.succeed(token, `"result ${index}"`);
    if (kind === 'fail') episode.fail(token, { error });
    if (kind === 'raise') episode.record({ type: 'EventRaised', name: pick % 3 ? 'a' : 'B', value: `${index}` });
    if (kind === 'tick' && due) episode.record({ type: 'input' in due.step ? 'Retried' : 'Completed', id: due.id });
    if (kind === 'suspend') episode.record({ type: 'Suspended', reason: '' });
    if (kind === 'resume') episode.record({ type: 'Resumed', reason: '' });
    if (kind === 'cancel') episode.record({ type: 'CancelRequested', reason: '' });
  }

  load();
  for (const [index, move] of script.entries()) {
    const { ending } = run;
    if (ending?.status === 'Failed') {
      history.push({ type: 'Finished', status: 'Failed', failedStep: ending.failedStep, at: now });
      try {
        history = rewound(history, { reason: '', seed: `seed${index}`, at: now }, errors);
      } catch (error) {
        expect(error).toMatchObject({ code: 'GRANARY_NOT_REWINDABLE' });
        break;
      }
      load();
    } else if (ending) break;
    now += move.pick;
    act((episode) => make(move, index, episode));
    if (isForgetful && !run.ending) load();
  }
  return { history, ending: run.ending, customStatus: run.customStatus, code };
}

function outcomeOf(program: Node, script: Move[], isForgetful: boolean) {
  const { code, ending, ...rest } = play(program, script, isForgetful);
  // A stack tells a replay from a live run.
  const output = ending && 'output' in ending && { output: errors.decode(ending.output).message };
  return { ...rest, ending: { ...ending, ...output }, trace: code.trace };
}

describe(`random programs (SEED=${SEED})`, () => {
  it('take the same steps to the same results when they are replayed after every event', () => {
    const property = fc.property(programs, moves, (program, script) => {
      expect(outcomeOf(program, script, true)).toEqual(outcomeOf(program, script, false));
    });
    fc.assert(property, { seed: SEED, numRuns: RUNS });
  });

  it('give each event to one wait, or else to the next run', () => {
    const property = fc.property(programs, moves, (program, script) => {
      const { history, ending, code } = play(program, script, false);
      if (ending?.status !== 'ContinuedAsNew') return;
      const valuesOf = (events: { type: string; value?: string }[]) =>
        events.filter(({ type }) => type === 'EventRaised').map(({ value }) => Number(value));
      const taken = code.waits.map(({ result }) => result).filter((result) => typeof result === 'number');
      expect([...taken, ...valuesOf(ending.carried)].sort((a, b) => a - b)).toEqual(valuesOf(history));
    });
    fc.assert(property, { seed: SEED, numRuns: RUNS });
  });
});
