import { describeGrain, type GrainId, GranaryError, type Limits, type TypeStatistics } from '@granary/core';
import Denque from 'denque';
import type { Turn } from './turn';

/** Turns that wait, in the order of their arrival. Those that have been abandoned drop out. */
export class TurnQueue {
  // Most activations never have a queue, and there may be a million of them.
  private turns?: Denque<Turn>;
  private bytes = 0;

  constructor(private readonly statistics: TypeStatistics) {}

  get first(): Turn | undefined {
    return this.turns && this.firstOf(this.turns);
  }

  /** Past the limit, the turn fails. */
  add(turn: Turn, grain: GrainId, { maxQueuedCalls, maxPendingBytes }: Limits): void {
    if (!this.first || turn.passesLock) return this.push(turn);
    const isLong = this.turns!.length >= maxQueuedCalls;
    // One slow grain must leave room for the others.
    const isHeavy = turn.bytes > 0 && this.bytes >= maxPendingBytes / 2;
    if (!isLong && !isHeavy) return this.push(turn);
    const [amount, limit] = isLong
      ? [maxQueuedCalls, 'limits.maxQueuedCalls']
      : [`${this.bytes} bytes of`, 'half of limits.maxPendingBytes'];
    const message = `${amount} calls are waiting for ${describeGrain(grain)} (${limit}). This one did not run.`;
    this.statistics.refusals++;
    turn.fail(new GranaryError('GRANARY_OVERLOADED', message));
  }

  push(turn: Turn): void {
    (this.turns ??= new Denque()).push(turn);
    this.bytes += turn.bytes;
    this.statistics.queued++;
  }

  shift(): Turn | undefined {
    return this.first && this.taken(this.turns!.shift()!);
  }

  get waiting(): Turn[] {
    return this.turns?.toArray().filter((turn) => !turn.isAbandoned) ?? [];
  }

  takeAll(): Turn[] {
    const turns = this.waiting;
    this.statistics.queued -= this.turns?.length ?? 0;
    this.turns = undefined;
    this.bytes = 0;
    return turns;
  }

  protected takeFirst(matches: (turn: Turn) => boolean): Turn | undefined {
    for (let index = 0; index < (this.turns?.length ?? 0); index++) {
      const turn = this.turns!.peekAt(index)!;
      if (!turn.isAbandoned && matches(turn)) return this.taken(this.turns!.removeOne(index)!);
    }
    return undefined;
  }

  /** Takes out the turns that interleave, up to the first that runs solo. */
  protected takeInterleaving(): Turn[] {
    const turns = this.takeAll();
    const end = turns.findIndex(({ mode }) => mode === 'solo');
    const isTaken = (turn: Turn, index: number): boolean => turn.mode === 'interleave' && (end < 0 || index < end);
    for (const [index, turn] of turns.entries()) if (!isTaken(turn, index)) this.push(turn);
    return turns.filter(isTaken);
  }

  private firstOf(turns: Denque<Turn>): Turn | undefined {
    while (turns.peekFront()?.isAbandoned) this.taken(turns.shift()!);
    if (turns.isEmpty()) this.turns = undefined;
    return turns.peekFront();
  }

  private taken(turn: Turn): Turn {
    this.bytes -= turn.bytes;
    this.statistics.queued--;
    return turn;
  }
}
