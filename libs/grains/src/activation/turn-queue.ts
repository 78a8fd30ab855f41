import { describeGrain, type GrainId, GranaryError } from '@granary/core';
import Denque from 'denque';
import type { Turn } from './turn';

/** Turns that wait, in the order of their arrival. Those that have been abandoned drop out. */
export class TurnQueue {
  // Most activations never have a queue, and there may be a million of them.
  private turns?: Denque<Turn>;

  get first(): Turn | undefined {
    while (this.turns?.peekFront()?.isAbandoned) this.turns.shift();
    if (this.turns?.isEmpty()) this.turns = undefined;
    return this.turns?.peekFront();
  }

  /** Past the limit, the turn fails. */
  add(turn: Turn, grain: GrainId, limit: number): void {
    if (!this.first || this.turns!.length < limit || turn.passesLock)
      return void (this.turns ??= new Denque()).push(turn);
    const message = `${limit} calls are waiting for ${describeGrain(grain)} (limits.maxQueuedCalls). This one did not run.`;
    turn.fail(new GranaryError('GRANARY_OVERLOADED', message));
  }

  shift(): Turn | undefined {
    return this.first && this.turns!.shift();
  }

  get waiting(): Turn[] {
    return this.turns?.toArray().filter((turn) => !turn.isAbandoned) ?? [];
  }

  takeAll(): Turn[] {
    const turns = this.waiting;
    this.turns = undefined;
    return turns;
  }

  protected takeFirst(matches: (turn: Turn) => boolean): Turn | undefined {
    for (let index = 0; index < (this.turns?.length ?? 0); index++) {
      const turn = this.turns!.peekAt(index)!;
      if (!turn.isAbandoned && matches(turn)) return this.turns!.removeOne(index);
    }
    return undefined;
  }

  /** Takes out the turns that interleave, up to the first that runs solo. */
  protected takeInterleaving(): Turn[] {
    const turns = this.takeAll();
    const end = turns.findIndex(({ mode }) => mode === 'solo');
    const isTaken = (turn: Turn, index: number): boolean => turn.mode === 'interleave' && (end < 0 || index < end);
    this.turns = new Denque(turns.filter((turn, index) => !isTaken(turn, index)));
    return turns.filter(isTaken);
  }
}
