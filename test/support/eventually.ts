import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats a check until it stops throwing, and gives its result. At the timeout, its last error stands. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 15_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(20);
    }
  }
}

/** Holds a turn open until the test lets it go on. */
export class Gate {
  open!: () => void;
  private markReached!: () => void;
  readonly reached = new Promise<void>((resolve) => (this.markReached = resolve));
  private readonly opened = new Promise<void>((resolve) => (this.open = resolve));

  pass(): Promise<void> {
    this.markReached();
    return this.opened;
  }
}
