import type { InFlight } from '@granary/core';

// Beyond this many the process is behind anyway, and the socket is the place for a backlog.
const MAX_WAITING = 4;

/**
 * Reads frames in their order, and lets the answers to a large one leave before it reads the next. Otherwise two
 * processes fall into step, and each idles while the other works through all that is in flight.
 */
export class Intake {
  private waiting?: Uint8Array[];

  constructor(
    /** Tells whether the frame was a large one. It does not throw. */
    private readonly read: (frame: Uint8Array) => boolean,
    private readonly flush: () => void,
    private readonly owedWork: InFlight,
  ) {}

  take(frame: Uint8Array): void {
    const { waiting } = this;
    if (!waiting) return this.readUntilLarge([frame]);
    if (waiting.push(frame) > MAX_WAITING) this.read(waiting.shift()!);
  }

  private readUntilLarge(frames: Uint8Array[]): void {
    this.waiting = undefined;
    for (let frame; (frame = frames.shift());) if (this.read(frame)) return this.pause(frames);
  }

  /** The client writes to its socket in a microtask, which runs between the two callbacks. */
  private pause(frames: Uint8Array[]): void {
    this.waiting = frames;
    this.owedWork.enter();
    setImmediate(this.flush);
    setImmediate(() => {
      this.readUntilLarge(frames);
      this.owedWork.leave();
    });
  }
}
