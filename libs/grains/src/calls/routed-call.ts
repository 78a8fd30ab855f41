import type { Hub } from '@granary/cluster';
import {
  Declined,
  Deferred,
  isUsersCodeRunning,
  lastReading,
  monotonicClock,
  overloaded,
  pacer,
  type Precedence,
  type Receiver,
  rejection,
  type Trace,
} from '@granary/core';
import type { CallChain } from '../activation/turn';
import { type CallTarget, DEFAULT_WORKER_KEY, missingKey } from '../api/grains';
import { type GrainLabel, type MethodDefinition, methodOf } from '../grain-type';
import type { Host } from '../hosting/host';
import { Call, type CallRequest, describeCall } from './call';
import type { TypeFinder } from './type-finder';
import { sendCall } from './wire';

export interface Caller {
  readonly chain: CallChain;
  /** False for a call that this process only passes on. */
  readonly isOwn: boolean;
  readonly precedence: Precedence;
  /** The call is not sent before this resolves. */
  readonly after?: Promise<void>;
  readonly trace?: Trace;
}

/**
 * Takes one call to where it can run, and again for as long as it is known not to have run. It works by callbacks,
 * since the promises of an async function would cost more than all the rest of a local call.
 */
export class RoutedCall implements CallRequest, Receiver {
  /** Calls that were made while a turn was on the stack, and wait for it to return or await. */
  private static postponed: RoutedCall[] = [];

  readonly type: string;
  readonly key: string;
  readonly chain: CallChain;
  readonly isOwn: boolean;
  /** As the callee takes them, or in their tagged form while the call is remote. */
  args: unknown[];
  readonly bytes: number;
  /** Differs from `bytes` for shared arguments, which were not measured. */
  argumentBytes = 0;
  private isRemote: boolean;
  private knownDefinition?: MethodDefinition;
  private fixedDeadline?: number;
  /** Set if the call ends within `start`. Otherwise `awaited` takes the outcome. */
  private outcome?: Promise<unknown>;
  private awaited?: Deferred<unknown>;

  /** The arguments are taken now, in the form that the first attempt is likely to need. */
  constructor(
    private readonly hub: Hub,
    private readonly types: TypeFinder,
    private readonly host: Host | undefined,
    private readonly target: CallTarget,
    readonly method: string,
    given: unknown[],
    private readonly caller: Caller,
  ) {
    if (target.key === undefined && host?.definition.kind === 'grain') throw missingKey(target.type);
    this.type = target.type;
    this.key = target.key ?? DEFAULT_WORKER_KEY;
    this.chain = caller.chain;
    this.isOwn = caller.isOwn;
    this.isRemote = !host?.serves(this.key, this.isOwn);
    const isShared = !this.isRemote && this.definition.immutable;
    this.args = isShared ? given : this.snapshot(given);
    this.bytes = this.argumentBytes;
  }

  /** A call that is answered at once never reads the clock for it. */
  get deadline(): number {
    return (this.fixedDeadline ??= this.hub.callDeadline());
  }

  get isLate(): boolean {
    return lastReading.at >= (this.fixedDeadline ?? Infinity);
  }

  get trace(): Trace | undefined {
    return this.caller.trace;
  }

  /** Only where the type is hosted. */
  private get definition(): MethodDefinition {
    return (this.knownDefinition ??= methodOf(this.host!.definition, this.method));
  }

  start(): Promise<unknown> {
    const { precedence, after } = this.caller;
    if (this.isOwn && !this.hub.admission.tryEnter(precedence, this.bytes)) throw overloaded(this.describe());
    if (after) this.resumeAfter(after);
    else if (isUsersCodeRunning()) this.postpone();
    else if (RoutedCall.postponed.length > 0) this.followPostponed();
    else if (!this.isRemote && pacer.mayStart(precedence)) this.runHere();
    else this.attemptWhenPaced();
    return this.outcome ?? this.awaitOutcome();
  }

  private awaitOutcome(): Promise<unknown> {
    this.fixedDeadline = this.deadline;
    return (this.awaited = new Deferred()).promise;
  }

  describe(): string {
    return describeCall(this, this.method);
  }

  resolve(reply: unknown): void {
    let result = reply;
    try {
      if (this.isRemote) result = this.revive(reply);
    } catch (error) {
      return this.fail(error);
    }
    if (this.isOwn) this.hub.admission.leave(this.bytes);
    if (this.awaited) this.awaited.resolve(result);
    else this.outcome = Promise.resolve(result);
  }

  reject(error: unknown): void {
    if (error instanceof Declined) this.resumeAfter(this.pauseAfter(error));
    else this.fail(this.isRemote ? error : this.hub.errors.copy(error));
  }

  private revive(reply: unknown): unknown {
    return this.hub.values.revive(reply, () => `the result of ${this.describe()}`);
  }

  private fail(error: unknown): void {
    if (this.isOwn) this.hub.admission.leave(this.bytes);
    if (this.awaited) return this.awaited.reject(error);
    // The pacer goes by the last reading. Without one, a caller that retries a refusal would keep the event loop.
    monotonicClock.now();
    this.outcome = rejection(error);
  }

  /** No turn runs inside another. */
  private postpone(): void {
    if (RoutedCall.postponed.push(this) === 1) void Promise.resolve().then(RoutedCall.startPostponed);
  }

  /** They were made first, so this one must not overtake them. */
  private followPostponed(): void {
    RoutedCall.startPostponed();
    this.attemptWhenPaced();
  }

  private static startPostponed(this: void): void {
    const calls = RoutedCall.postponed;
    RoutedCall.postponed = [];
    for (const call of calls) call.attemptWhenPaced();
  }

  private resumeAfter(wait: Promise<unknown>): void {
    wait.then(
      () => this.attemptWhenPaced(),
      (error: unknown) => this.fail(error),
    );
  }

  private attemptWhenPaced(): void {
    if (pacer.mayStart(this.caller.precedence)) this.attempt();
    else this.attemptLater();
  }

  private attemptLater(): void {
    pacer.defer(() => this.attempt(), this.caller.precedence);
  }

  private attempt(): void {
    try {
      const kind = this.host?.definition.kind ?? this.types.kindOf(this.type);
      if (kind) this.dispatch(kind);
      else this.resumeAfter(this.discoverType());
    } catch (error) {
      this.resumeAfter(this.pauseAfter(error));
    }
  }

  private discoverType(): Promise<unknown> {
    return this.types.discover(this.type).catch((error: unknown) => this.pauseAfter(error));
  }

  private dispatch(kind: GrainLabel['kind']): void {
    const { hub, host, type, key } = this;
    if (kind === 'grain' && this.target.key === undefined) throw missingKey(type);
    const isRemote = !host?.serves(key, this.isOwn);
    if (isRemote !== this.isRemote) this.changeSides();
    if (!isRemote) return this.runHere();
    sendCall(hub, kind === 'worker' ? hub.subjects.anyHost(type) : hub.addressOfOwner(type, key), 'call', this, this);
  }

  private runHere(): void {
    new Call(this, this.definition, this.hub, this).submitTo(this.host!);
  }

  private changeSides(): void {
    this.isRemote = !this.isRemote;
    this.args = this.isRemote
      ? this.snapshot(this.args)
      : this.hub.values.reviveArguments(this.args, () => this.describe());
  }

  private snapshot(args: unknown[]): unknown[] {
    const { values } = this.hub;
    const what = (): string => `the arguments of ${this.describe()} (the method did not run)`;
    const copy = this.isRemote ? values.tagArguments(args, what) : values.copyArguments(args, what);
    this.argumentBytes = values.lastBytes;
    return copy;
  }

  /** Resolves when it is time to try again, or else throws what the caller is to see. */
  private async pauseAfter(error: unknown): Promise<void> {
    // A worker's queue group has no owner to look up: only a declined call shows that it is empty.
    if (error instanceof Declined && this.host?.definition.kind === 'worker') this.hub.requireHostIfClosing(this.type);
    await this.hub.pauseAfter(error, this.deadline, () => this.describe());
  }
}
