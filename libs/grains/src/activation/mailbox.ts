import { excludes, type Turn, type TurnMode } from './turn';
import { TurnQueue } from './turn-queue';

const NOBODY: readonly Turn[] = [];

/** Decides which of an activation's turns may run together, and in what order. It does no I/O. */
export class Mailbox extends TurnQueue {
  /** No turn starts, except one that a running turn is waiting for. */
  isHeld = false;
  /** An orchestration holds the grain. Calls wait, and only messages from the inbox are looked at. */
  isLocked = false;
  /** The running turn, if it has had the activation to itself. */
  private sole?: Turn;
  /** The running turns, by id, if they have not. */
  private overlapping?: Map<number, Turn>;
  /** The running turns that do not interleave all have one mode. */
  private blockingMode: TurnMode = 'interleave';
  private blockingCount = 0;
  private hasRunSolo = false;

  get isRunning(): boolean {
    return this.sole !== undefined || this.overlapping !== undefined;
  }

  get isIdle(): boolean {
    return !this.isRunning && !this.first;
  }

  get running(): Turn[] {
    return this.sole ? [this.sole] : [...(this.overlapping?.values() ?? [])];
  }

  /** The running turn, if there is exactly one. */
  get only(): Turn | undefined {
    return this.sole ?? (this.overlapping?.size === 1 ? this.running[0] : undefined);
  }

  get hasWriter(): boolean {
    if (this.sole) return this.sole.mayWrite;
    for (const turn of this.overlapping?.values() ?? []) if (turn.mayWrite) return true;
    return false;
  }

  admit(turn: Turn): 'start' | 'wait' | 'cycle' {
    return this.isIdle && !this.isHeld && !this.isLocked ? 'start' : this.admitAmongOthers(turn);
  }

  private admitAmongOthers(turn: Turn): 'start' | 'wait' | 'cycle' {
    const callers = this.callersOf(turn);
    if (callers.some(({ mode }) => excludes(mode, turn.mode))) return 'cycle';
    if (this.blocks(turn) || this.isLocked) return 'wait';
    if (callers.length > 0) return 'start';
    const { first } = this;
    // Passing a turn that runs solo would keep it waiting for as long as the grain is busy.
    const mayPass = !first || (turn.mode === 'interleave' && first.mode !== 'solo');
    return mayPass && !this.isHeld ? 'start' : 'wait';
  }

  /** The running turns that are waiting for this one. */
  callersOf({ chain }: Turn): readonly Turn[] {
    if (chain.length === 0) return NOBODY;
    return chain.flatMap(({ turnId }) =>
      this.sole?.id === turnId ? this.sole : (this.overlapping?.get(turnId) ?? []),
    );
  }

  /** Takes the first waiting turn if it may start now, or else one without which the running turns cannot end. */
  next(): Turn | undefined {
    if (this.isLocked) return this.isHeld || this.isRunning ? undefined : this.takeFirst((turn) => turn.isFromInbox);
    const { first } = this;
    if (!first) return undefined;
    if (!this.isHeld && !this.blocks(first)) return this.shift();
    if (!this.isRunning || this.blockingCount > 0) return undefined;
    return this.takeFirst((turn) => turn.chain.length > 0 && this.callersOf(turn).length > 0);
  }

  /** Takes the turns that waited only for one that ran solo, and may pass the rest of the queue. */
  takePassers(): Turn[] {
    const { first } = this;
    const isBarred = this.isHeld || this.isLocked || this.sole?.mode === 'solo';
    if (!this.hasRunSolo || !first || first.mode === 'solo' || isBarred) return [];
    this.hasRunSolo = false;
    return this.takeInterleaving();
  }

  private blocks({ mode }: Turn): boolean {
    return this.isRunning && excludes(this.blockingCount > 0 ? this.blockingMode : 'interleave', mode);
  }

  begin(turn: Turn): void {
    turn.hasStarted = true;
    this.hasRunSolo ||= turn.mode === 'solo';
    if (turn.mode !== 'interleave') {
      this.blockingMode = turn.mode;
      this.blockingCount++;
    }
    if (this.isRunning) this.overlap(turn);
    else this.sole = turn;
  }

  private overlap(turn: Turn): void {
    for (const overlapper of this.sole ? [this.sole, turn] : [turn]) {
      overlapper.hasOverlapped = true;
      (this.overlapping ??= new Map()).set(overlapper.id, overlapper);
    }
    this.sole = undefined;
  }

  /** Tells whether the turn was still running. */
  end(turn: Turn): boolean {
    if (this.sole === turn) this.sole = undefined;
    else if (!this.overlapping?.delete(turn.id)) return false;
    if (this.overlapping?.size === 0) this.overlapping = undefined;
    if (turn.mode !== 'interleave') this.blockingCount--;
    return true;
  }
}
