import {
  deadlines,
  describeGrain,
  type GrainId,
  GranaryError,
  outcomeUnknown,
  type TimerSlot,
  type ValueCodec,
} from '@granary/core';
import type { Activation } from '../activation/activation';
import { type CallChain, Turn, type TurnMode } from '../activation/turn';
import type { MethodDefinition } from '../grain-type';

export interface CallRequest extends GrainId {
  /** The callee's own copy. */
  readonly args: unknown[];
  readonly chain: CallChain;
  readonly deadline: number;
  readonly isOwn: boolean;
  /** The result is wanted as JSON text, for another process. */
  readonly isRemote: boolean;
}

/** A call of a method, which somebody waits for until a deadline. */
export class Call extends Turn {
  isAbandoned = false;
  private resolve!: (result: unknown) => void;
  private reject!: (error: unknown) => void;
  private slot?: TimerSlot;
  readonly result = new Promise((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });

  constructor(
    readonly request: CallRequest,
    private readonly method: MethodDefinition,
    private readonly values: ValueCodec,
  ) {
    super(method.name, modeOf(method), request.chain);
  }

  override get mayWrite(): boolean {
    return !this.method.readOnly;
  }

  override get isOwn(): boolean {
    return this.request.isOwn;
  }

  describe(): string {
    return describeCall(this.request, this.name);
  }

  run({ instance }: Activation): unknown {
    return this.method.invoke(instance!, this.request.args);
  }

  override capture(result: unknown): unknown {
    const what = (): string => `the result of ${this.describe()} (the method ran, and was undone)`;
    if (this.request.isRemote) return this.values.encode(result, what);
    return this.method.immutable ? result : this.values.copy(result, what);
  }

  /** Call it after submitting the turn: one that has ended by then needs no timer. */
  awaitResult(): Promise<unknown> {
    if (!this.isAbandoned) this.slot = deadlines.add(this, this.request.deadline);
    return this.result;
  }

  succeed(captured: unknown): void {
    this.settle();
    this.resolve(captured);
  }

  fail(error: unknown): void {
    this.settle();
    this.reject(error);
  }

  expire(): void {
    this.fail(
      this.hasStarted
        ? outcomeUnknown(this.describe(), 'it was still running when the time ran out (callTimeout)')
        : new GranaryError(
            'GRANARY_CALL_TIMEOUT',
            `The time ran out (callTimeout) while ${this.describe()} waited behind other calls. It did not run.`,
          ),
    );
  }

  private settle(): void {
    this.isAbandoned = true;
    this.slot?.delete(this);
  }
}

export function describeCall(grain: GrainId, method: string): string {
  return `${describeGrain(grain)}.${method}`;
}

function modeOf({ interleave, readOnly }: MethodDefinition): TurnMode {
  return interleave ? 'interleave' : readOnly ? 'readOnly' : 'exclusive';
}
