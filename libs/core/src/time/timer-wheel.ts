import { type Clock, monotonicClock } from './clock';

export interface Expiring {
  expire(): void;
}

/** Where an item waits. Deleting the item from it cancels the expiry. */
export type TimerSlot = Pick<Set<Expiring>, 'delete'>;

/** Many timeouts on few timers: all that fall in one slot of time expire together at its end. */
export class TimerWheel {
  private readonly slots = new Map<number, Set<Expiring>>();

  constructor(
    private readonly clock: Clock,
    private readonly resolutionMs: number,
  ) {}

  add(item: Expiring, instant: number): TimerSlot {
    const index = Math.ceil(instant / this.resolutionMs);
    return (this.slots.get(index) ?? this.open(index)).add(item);
  }

  private open(index: number): Set<Expiring> {
    const slot = new Set<Expiring>();
    this.slots.set(index, slot);
    this.clock.at(index * this.resolutionMs, () => {
      this.slots.delete(index);
      for (const item of slot) item.expire();
    });
    return slot;
  }
}

/** The deadlines of all calls and turns in this process. */
export const deadlines = new TimerWheel(monotonicClock, 50);
