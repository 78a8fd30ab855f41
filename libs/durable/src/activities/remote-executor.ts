import type { Peers } from '@granary/cluster';
import { type Cancel, monotonicClock } from '@granary/core';
import type { RemoteJobs } from './remote-jobs';
import type { Executor, Report, Work } from './work';

/** How long a worker that has refused is left alone, unless it finishes something of ours. */
export const REFUSAL_PAUSE_MS = 50;

/** One activity in one other process of Granary's. Other silos may be filling it too. */
export class RemoteExecutor implements Executor {
  out = 0;
  private pausedUntil = 0;

  constructor(
    private readonly address: string,
    private readonly name: string,
    private readonly peers: Peers,
    private readonly jobs: RemoteJobs,
    private readonly onRoom: () => void,
  ) {}

  get hasRoom(): boolean {
    return this.out < this.peers.capacityOf(this.address, this.name) && monotonicClock.now() >= this.pausedUntil;
  }

  reserve(): Cancel {
    this.out++;
    return () => void this.out--;
  }

  run(work: Work, report: (report: Report) => void): Cancel {
    let isOut = true;
    const takeBack = (): void => {
      this.out -= Number(isOut);
      isOut = false;
    };
    this.out++;
    const cancel = this.jobs.run(this.address, work, (outcome) => {
      takeBack();
      this.pausedUntil = typeof outcome === 'object' ? 0 : monotonicClock.now() + REFUSAL_PAUSE_MS;
      report(outcome);
      this.onRoom();
    });
    return () => {
      takeBack();
      cancel();
    };
  }
}
