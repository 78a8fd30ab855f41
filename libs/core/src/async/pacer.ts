import { performance } from 'node:perf_hooks';
import Denque from 'denque';
import { Precedence } from './admission';

const SLICE_MS = 10;

/**
 * Work that needs no I/O would keep the event loop, and with it the heartbeat, for as long as more of it came. This
 * lets it start in slices of time: in order within one precedence, and with a slice for each.
 */
class Pacer {
  private readonly lanes = Array.from({ length: Precedence.Upkeep }, () => new Denque<() => void>());
  private sliceEndsAt = 0;
  private isRoundDue = false;

  get isSliceOver(): boolean {
    return performance.now() >= this.sliceEndsAt;
  }

  /** Gives nothing to wait for if the work may start now. */
  turnFor(precedence: Precedence): Promise<void> | undefined {
    const lane = this.lanes[precedence];
    if (!lane || (lane.isEmpty() && !this.isSliceOver)) return undefined;
    return new Promise((resolve) => this.defer(resolve, precedence));
  }

  defer(resume: () => void, precedence = Precedence.Awaited): void {
    this.lanes[precedence]!.push(resume);
    this.scheduleRound();
  }

  private scheduleRound(): void {
    if (this.isRoundDue) return;
    this.isRoundDue = true;
    setImmediate(() => void this.runRound());
  }

  private async runRound(): Promise<void> {
    for (const lane of this.lanes) {
      this.sliceEndsAt = performance.now() + SLICE_MS;
      while (!lane.isEmpty()) {
        lane.peekFront()!();
        // It keeps its place until it has started, so that nothing overtakes it.
        await Promise.resolve();
        lane.shift();
        if (this.isSliceOver) break;
      }
    }
    this.isRoundDue = false;
    if (this.lanes.some((lane) => !lane.isEmpty())) this.scheduleRound();
  }
}

/** One for the process, as the event loop is. */
export const pacer = new Pacer();
