import { createHash } from 'node:crypto';

/** The same seed gives the same choices. */
export class Random {
  private draws = 0;

  constructor(private readonly seed: number | string) {}

  /** From `low` up to, but not including, `high`. */
  between(low: number, high: number): number {
    const bits = createHash('sha256').update(`${this.seed} ${this.draws++}`).digest().readUInt32BE();
    return low + (bits % (high - low));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length)]!;
  }
}
