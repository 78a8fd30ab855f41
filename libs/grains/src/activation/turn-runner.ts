import {
  describeGrain,
  formatDuration,
  GranaryError,
  inBlankContext,
  isPromiseLike,
  lastReading,
  log,
} from '@granary/core';
import type { Activation } from './activation';
import type { Turn } from './turn';

type Answer = 'succeed' | 'fail';

/**
 * Takes a turn from its start to its answer. A return commits what it has staged, and a throw undoes that.
 * These are functions, so that an idle activation holds no object for them. Closures stand in functions of their own,
 * since V8 makes room for their variables on every call, whether they are made or not.
 */
export function runTurn(activation: Activation, turn: Turn): void {
  activation.mailbox.begin(turn);
  turn.sample = turn.meterIn(activation.home.statistics).begin();
  activation.home.partition?.work.enter();
  if (turn.isTraced) turn.span = turn.startSpan?.(activation);
  activation.entered = turn;
  let result;
  try {
    result = inBlankContext(turn.span ? runInSpan : runBare, turn, activation);
  } catch (error) {
    activation.entered = undefined;
    return onThrow(activation, turn, error);
  }
  activation.entered = undefined;
  if (isPromiseLike(result)) follow(activation, turn, result);
  else onReturn(activation, turn, result);
}

function runBare(this: Turn, activation: Activation): unknown {
  return this.run(activation);
}

function runInSpan(this: Turn, activation: Activation): unknown {
  return this.span!.run(() => this.run(activation));
}

/** Waits for a turn that has not ended at once, for `limits.turnTimeout` at most. */
function follow(activation: Activation, turn: Turn, result: PromiseLike<unknown>): void {
  const { clock, settings } = activation.runtime.hub;
  const code = {
    name: activation.type,
    describe: () => describeTurn(activation, turn),
    expire: () => onTimeout(activation, turn),
  };
  const timeout = clock.limit(code, settings.limits.turnTimeoutMs);
  Promise.resolve(result).then(
    (value) => {
      timeout.cancel();
      onReturn(activation, turn, value);
    },
    (error: unknown) => {
      timeout.cancel();
      onThrow(activation, turn, error);
    },
  );
}

function onReturn(activation: Activation, turn: Turn, result: unknown): void {
  if (activation.hasEnded) return;
  if (turn.looseEnds?.length) return follow(activation, turn, afterLooseEnds(turn, result));
  let captured: unknown, commit;
  try {
    captured = turn.capture(result);
    commit = activation.transaction?.commit(turn.changesOnReturn?.(captured));
  } catch (error) {
    return onThrow(activation, turn, error);
  }
  // The first turn to return is always the one that activates.
  activation.hasActivated = true;
  endTurn(activation, turn, false);
  conclude(activation, turn, commit, 'succeed', captured);
}

function afterLooseEnds(turn: Turn, result: unknown): Promise<unknown> {
  return Promise.all(turn.looseEnds!.splice(0).map((check) => check())).then(() => result);
}

function onThrow(activation: Activation, turn: Turn, error: unknown): void {
  if (activation.hasEnded) return;
  if (!turn.hasOverlapped) activation.transaction?.undo();
  let commit;
  try {
    commit = activation.transaction?.commit(turn.changesOnThrow?.(error));
  } catch (unstorable) {
    // Overlapping turns have left a state that cannot be stored, and there is no telling whose it is.
    endTurn(activation, turn, true, unstorable);
    turn.fail(unstorable);
    return activation.drop(unstorable);
  }
  endTurn(activation, turn, true, error);
  conclude(activation, turn, commit, 'fail', error);
}

function onTimeout(activation: Activation, turn: Turn): void {
  if (activation.hasEnded) return;
  const limit = formatDuration(activation.runtime.hub.settings.limits.turnTimeoutMs);
  const message = `Stopped waiting for ${describeTurn(activation, turn)} after ${limit} (limits.turnTimeout), and undid it.`;
  const error = new GranaryError('GRANARY_TURN_TIMEOUT', message);
  log.error(message);
  activation.halt();
  activation.transaction?.undo();
  onThrow(activation, turn, error);
  activation.drop(error);
}

/** The next turn starts at once. Only the answer waits for the database. */
function conclude(
  activation: Activation,
  turn: Turn,
  commit: Promise<void> | undefined,
  answer: Answer,
  outcome: unknown,
): void {
  if (turn.countsAsUse) activation.lastUsedAt = activation.runtime.hub.clock.now();
  const { transaction } = activation;
  if (transaction && turn.runsGrainsCode) transaction.activeAt = lastReading.at;
  if (!activation.hasActivated) activation.mailbox.isHeld = true;
  const durable = commit ?? transaction?.confirmed();
  if (durable) answerAfter(durable, turn, answer, outcome);
  else if (answer === 'succeed') turn.succeed(outcome);
  else turn.fail(outcome);
  activation.pump();
}

function answerAfter(durable: Promise<void>, turn: Turn, answer: Answer, outcome: unknown): void {
  durable.then(
    () => turn[answer](outcome),
    (error: unknown) => turn.fail(error),
  );
}

/** Takes the turn off the books of the mailbox, the statistics, the trace and the partition, once. */
export function endTurn(activation: Activation, turn: Turn, hasFailed: boolean, error?: unknown): void {
  if (!activation.mailbox.end(turn)) return;
  turn.meterIn(activation.home.statistics).end(turn.sample, hasFailed);
  if (hasFailed) turn.span?.fail(error);
  turn.span?.end();
  activation.home.partition?.work.leave();
}

export function describeTurn(activation: Activation, turn: Turn): string {
  return `${describeGrain(activation)}.${turn.name}`;
}
