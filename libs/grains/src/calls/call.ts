import type { Hub } from '@granary/cluster';
import {
  deadlines,
  Deferred,
  describeGrain,
  type GrainId,
  GranaryError,
  LARGE_VALUE_CHARACTERS,
  outcomeUnknown,
  overloaded,
  Precedence,
  type Receiver,
  type Span,
  type Tagged,
  type Timeout,
  type Trace,
  type TypeStatistics,
  type WorkMeter,
} from '@granary/core';
import type { Activation } from '../activation/activation';
import { type CallChain, Turn, type TurnMode } from '../activation/turn';
import { grainSpan } from '../grain-span';
import type { MethodDefinition } from '../grain-type';

export interface CallRequest extends GrainId {
  /** The callee's own copy. */
  readonly args: unknown[];
  readonly bytes: number;
  readonly chain: CallChain;
  readonly deadline: number;
  /** Its time ran out on the way here. */
  readonly isLate?: boolean;
  readonly isOwn: boolean;
  readonly trace?: Trace;
}

/** A call of a method, which somebody waits for until a deadline. */
export class Call extends Turn {
  isAbandoned = false;
  private timeout?: Timeout;
  private answered?: Deferred;

  constructor(
    readonly request: CallRequest,
    private readonly method: MethodDefinition,
    protected readonly hub: Hub,
    private readonly receiver: Receiver<never>,
  ) {
    super(method.name, modeOf(method), request.chain);
  }

  override get mayWrite(): boolean {
    return !this.method.readOnly;
  }

  override get isOwn(): boolean {
    return this.request.isOwn;
  }

  override get bytes(): number {
    return this.request.bytes;
  }

  override get trace(): Trace | undefined {
    return this.request.trace;
  }

  /** For a call of this process's own, the router has looked for an SDK already. */
  override get isTraced(): boolean {
    return (!this.isOwn || this.trace !== undefined) && super.isTraced;
  }

  describe(): string {
    return describeCall(this.request, this.name);
  }

  meterIn(statistics: TypeStatistics): WorkMeter {
    return statistics.call;
  }

  override startSpan(): Span {
    return grainSpan('turn', this.request, this.name, { kind: 'SERVER', parent: this.trace });
  }

  submitTo(host: { accept(call: Call): void }): void {
    if (this.request.isLate) return this.expire();
    host.accept(this);
    // One that has ended by now needs no timer.
    if (!this.isAbandoned) this.timeout = deadlines.add(this, this.request.deadline);
  }

  async untilAnswered(): Promise<void> {
    if (!this.isAbandoned) await (this.answered ??= new Deferred()).promise;
  }

  run({ instance }: Activation): unknown {
    return this.method.invoke(instance!, this.request.args);
  }

  override capture(result: unknown): unknown {
    return this.method.immutable ? result : this.copyOf(result);
  }

  succeed(captured: unknown): void {
    if (this.isAbandoned) return;
    this.settle();
    this.receiver.resolve(captured as never);
  }

  fail(error: unknown): void {
    if (this.isAbandoned) return;
    this.settle();
    this.receiver.reject(error);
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

  private copyOf(result: unknown): unknown {
    return this.hub.values.copy(result, () => this.describeResult());
  }

  protected describeResult(): string {
    return `the result of ${this.describe()} (the method ran, and was undone)`;
  }

  protected settle(): void {
    this.isAbandoned = true;
    this.timeout?.cancel();
    this.answered?.resolve();
  }
}

/** A call from another process, which wants its result in the tagged form. */
export class RemoteCall extends Call {
  /** The size of a large result that waits for its commit. From the answer on, the messenger counts it. */
  private heldBytes = 0;

  override run(activation: Activation): unknown {
    // A small call can have a large result, so there must be room for that too.
    const precedence = this.chain.length > 0 ? Precedence.Own : Precedence.Outside;
    if (!this.hub.messenger.unsentReplies.hasRoom(precedence)) throw overloaded(this.describe());
    return super.run(activation);
  }

  override capture(result: unknown): Tagged {
    const tagged = this.hub.values.tag(result, () => this.describeResult());
    if (tagged.length <= LARGE_VALUE_CHARACTERS || this.isAbandoned) return tagged;
    if (!this.hub.messenger.unsentReplies.tryEnter(Precedence.Awaited, tagged.length)) {
      throw new GranaryError(
        'GRANARY_LIMIT_REACHED',
        `Cannot carry ${this.describeResult()}: too many large results wait to be sent (limits.maxPendingBytes).`,
      );
    }
    this.heldBytes = tagged.length;
    return tagged;
  }

  protected override settle(): void {
    if (this.heldBytes > 0) this.hub.messenger.unsentReplies.leave(this.heldBytes);
    super.settle();
  }
}

export function describeCall(grain: GrainId, method: string): string {
  return `${describeGrain(grain)}.${method}`;
}

function modeOf({ interleave, readOnly }: MethodDefinition): TurnMode {
  return interleave ? 'interleave' : readOnly ? 'readOnly' : 'exclusive';
}
