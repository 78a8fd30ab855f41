import { randomInt } from 'node:crypto';
import {
  Declined,
  describeGrain,
  type GrainId,
  GranaryError,
  isTracing,
  type Sample,
  type Span,
  type Trace,
  type TypeStatistics,
  type WorkMeter,
} from '@granary/core';
import type { Change } from '@granary/store';
import type { Activation } from './activation';

/** `solo` shares the activation with nothing, not even with turns that interleave. */
export type TurnMode = 'solo' | 'exclusive' | 'readOnly' | 'interleave';

/** A turn that is waiting for a call that it made. */
export interface ChainLink extends GrainId {
  readonly method: string;
  readonly turnId: number;
}

export type CallChain = readonly ChainLink[];

export const NO_CHAIN: CallChain = [];

// Ids travel in chains, and must not be mistaken for those of another process.
let nextTurnId = randomInt(2 ** 29);

/** One piece of work for an activation: a call, a signal, a tick or a lifecycle hook. */
export abstract class Turn {
  readonly id = nextTurnId++;
  hasStarted = false;
  hasOverlapped = false;
  /** What its return must wait for. */
  looseEnds?: (() => Promise<unknown>)[];
  sample?: Sample;
  span?: Span;

  constructor(
    readonly name: string,
    readonly mode: TurnMode,
    readonly chain: CallChain = NO_CHAIN,
  ) {}

  /** Nobody waits for it any more, so it need not start. */
  abstract get isAbandoned(): boolean;

  get mayWrite(): boolean {
    return true;
  }

  /** It commits only as a whole, and can be read from the inbox again. */
  get isFromInbox(): boolean {
    return false;
  }

  /** It comes from the holder of the grain's lock. */
  get passesLock(): boolean {
    return false;
  }

  /** It comes from this process, and not from the network or the database. */
  get isOwn(): boolean {
    return true;
  }

  /** The size of the arguments, for a turn that can be refused for it. */
  get bytes(): number {
    return 0;
  }

  /** The span of whoever asked for it. */
  get trace(): Trace | undefined {
    return undefined;
  }

  get isTraced(): boolean {
    return isTracing();
  }

  get countsAsUse(): boolean {
    return true;
  }

  /** If so, it may have changed a reminder by some way other than its own commit. */
  get runsGrainsCode(): boolean {
    return true;
  }

  abstract meterIn(statistics: TypeStatistics): WorkMeter;

  /** Called as it starts, if it is traced. */
  startSpan?(activation: Activation): Span;

  abstract run(activation: Activation): unknown;

  /** Runs as the turn ends, before the next one can change what the result refers to. A throw fails the turn. */
  capture(result: unknown): unknown {
    return result;
  }

  /** What commits along with a turn that has returned. */
  changesOnReturn?(captured: unknown): Change[];

  /** What commits after a turn that has thrown has been undone. */
  changesOnThrow?(error: unknown): Change[];

  /** Called once all that the turn has seen or written is durable. */
  abstract succeed(captured: unknown): void;

  /** With `Declined`, the turn has not run. */
  abstract fail(error: unknown): void;

  decline(reason: string): void {
    this.fail(new Declined(reason));
  }
}

export function excludes(running: TurnMode, next: TurnMode): boolean {
  if (running === 'solo' || next === 'solo') return true;
  if (running === 'interleave' || next === 'interleave') return false;
  return running === 'exclusive' || next === 'exclusive';
}

export function cycleError(turn: Turn, grain: GrainId): GranaryError {
  const start = turn.chain.findIndex(({ type, key }) => type === grain.type && key === grain.key);
  const calls = [...turn.chain.slice(start), { type: grain.type, key: grain.key, method: turn.name }];
  return new GranaryError(
    'GRANARY_CALL_CYCLE',
    `These calls would wait for each other: ${calls.map((call) => `${describeGrain(call)}.${call.method}`).join(' -> ')}. ` +
      'Send a signal in place of the last one, or let it interleave.',
  );
}
