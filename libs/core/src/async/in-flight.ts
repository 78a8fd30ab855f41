import { Deferred } from './deferred';

/** Counts work that has begun and not ended, so that a stop or a handover can wait for it. */
export class InFlight {
  private count = 0;
  private emptied?: Deferred;

  get size(): number {
    return this.count;
  }

  enter(): void {
    this.count++;
  }

  leave(): void {
    if (--this.count > 0 || !this.emptied) return;
    this.emptied.resolve();
    this.emptied = undefined;
  }

  async empty(): Promise<void> {
    if (this.count > 0) await (this.emptied ??= new Deferred()).promise;
  }
}
