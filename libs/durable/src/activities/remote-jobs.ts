import type { Hub } from '@granary/cluster';
import { type Cancel, Chore, Declined, groupBy, ignore, monotonicClock, PassingMap } from '@granary/core';
import type { JobOffer, JobReport } from './activity-worker';
import type { Report, Work } from './work';

const HEARTBEAT_INTERVAL_MS = 1000;

interface Job {
  readonly id: string;
  readonly address: string;
  readonly report: (report: Report) => void;
  isLost: boolean;
}

/** The work that this silo has given to Granary's other processes. Heartbeats tell what is lost from what is slow. */
export class RemoteJobs {
  readonly heartbeats = new Chore('Checking on activities', HEARTBEAT_INTERVAL_MS, () => this.checkAll());
  private readonly jobs = new PassingMap<string, Job>();
  private readonly beingChecked = new Set<string>();
  private nextId = 0;

  constructor(private readonly hub: Hub) {
    hub.messenger.serve('activity-report', ([id, report]: JobReport) => {
      this.end(this.jobs.get(id), report);
      return 'null';
    });
  }

  run(address: string, work: Work, report: (report: Report) => void): Cancel {
    const job: Job = { id: `${this.hub.messenger.nodeId}-${this.nextId++}`, address, report, isLost: false };
    this.jobs.set(job.id, job);
    this.call(address, 'activity', [job.id, work] satisfies JobOffer, this.hub.settings.callTimeoutMs).catch(
      (error: unknown) => (error instanceof Declined ? this.end(job, 'refused') : this.lose(job)),
    );
    return () => void (this.jobs.delete(job.id) && this.call(address, 'activity-abort', job.id).catch(ignore));
  }

  private checkAll(): void {
    if (!this.hub.broker.isConnected) return;
    const out = [...this.jobs.values()].filter(({ isLost, address }) => !isLost && !this.beingChecked.has(address));
    for (const [address, jobs] of groupBy(out, (job) => job.address)) void this.check(address, jobs);
  }

  /** The question travels behind the offers, so a worker that does not know a job has not got it. */
  private async check(address: string, jobs: Job[]): Promise<void> {
    const ids = jobs.map(({ id }) => id);
    this.beingChecked.add(address);
    const unknown = new Set((await this.call(address, 'activity-heartbeat', ids).catch(() => ids)) as string[]);
    this.beingChecked.delete(address);
    for (const job of jobs) if (unknown.has(job.id)) this.lose(job);
  }

  /** It is remembered, since a worker that was only stalled may yet bring the first result. */
  private lose(job: Job): void {
    if (!this.jobs.has(job.id) || job.isLost) return;
    job.isLost = true;
    job.report('lost');
  }

  private end(job: Job | undefined, report: Report): void {
    if (job && this.jobs.delete(job.id) && (!job.isLost || typeof report === 'object')) job.report(report);
  }

  private call(
    address: string,
    service: string,
    body: unknown,
    timeoutMs = this.hub.settings.leaseMs,
  ): Promise<unknown> {
    return this.hub.messenger.call(address, service, JSON.stringify(body), monotonicClock.now() + timeoutMs, String);
  }
}
