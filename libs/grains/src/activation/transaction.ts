import type { Partition } from '@granary/cluster';
import { describeGrain, GranaryError, lastReading, outcomeUnknown } from '@granary/core';
import { type Change, sizeOf, type WriteSequence } from '@granary/store';
import type { Activation } from './activation';
import type { StateCell } from './state-cell';

/** Something other than state that a turn has asked for. */
export interface Effect {
  readonly changes: readonly Change[];
  /** The fast path: tells whoever must act on the changes. */
  afterCommit?(): void;
}

/** What an activation has staged, and what it has on its way to the database. */
export class Transaction implements WriteSequence {
  isBroken = false;
  state?: StateCell<unknown>;
  /** The latest commit, until it is durable. The earlier ones are durable by then. */
  pending?: Promise<void>;
  staged?: Effect[];
  private stagedBytes = 0;

  constructor(
    readonly partition: Partition,
    private readonly owner: Activation,
    /** On the monotonic clock: when the grain's code last ended a turn, or a commit of it last returned. */
    public activeAt: number,
  ) {}

  /** If so, a read that began then has missed nothing that the grain has committed. */
  isQuietSince(instant: number): boolean {
    return !this.pending && this.activeAt < instant;
  }

  stage(effect: Effect): void {
    const { maxPendingBytes } = this.owner.runtime.hub.settings.limits;
    if (!this.staged) this.stagedBytes = 0;
    if (this.stagedBytes >= maxPendingBytes) {
      throw new GranaryError(
        'GRANARY_LIMIT_REACHED',
        `A turn of ${describeGrain(this.owner)} has staged more than ${maxPendingBytes} bytes of signals, starts and ` +
          'reminders (limits.maxPendingBytes). Spread them over several turns.',
      );
    }
    this.stagedBytes += sizeOf(effect.changes);
    (this.staged ??= []).push(effect);
  }

  undo(): void {
    this.state?.undo();
    this.staged = undefined;
  }

  /** Commits what is staged along with the changes, if that is anything. Throws if the state cannot be stored. */
  commit(changes: Change[] = []): Promise<void> | undefined {
    this.state?.flush(changes);
    const effects = this.staged;
    this.staged = undefined;
    if (effects) for (const effect of effects) for (const change of effect.changes) changes.push(change);
    if (changes.length === 0) return undefined;

    const commit = (this.pending = this.partition.member.pipeline.commit(changes, this));
    commit.then(
      () => {
        this.activeAt = lastReading.at;
        if (this.pending === commit) this.pending = undefined;
        effects?.forEach((effect) => effect.afterCommit?.());
      },
      (error: unknown) => this.owner.drop(error),
    );
    return commit;
  }

  /**
   * Resolves once what the activation has in memory may be shown to others: it is durable, and no other silo can
   * have changed it. Gives nothing to wait for if that is so already.
   */
  confirmed(): Promise<void> | undefined {
    return this.pending ? this.pending.then(() => this.leaseHeld()) : this.leaseHeld();
  }

  private leaseHeld(): Promise<void> | undefined {
    const { member } = this.partition;
    if (member.isLive) return undefined;
    return member.survives().then((hasSurvived) => {
      if (!hasSurvived) throw outcomeUnknown('a turn', 'its silo lost the grain while it ran');
    });
  }
}
