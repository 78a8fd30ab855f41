import type { Hub } from '@granary/cluster';
import {
  type Cancel,
  checked,
  Declined,
  ignore,
  InFlight,
  monotonicClock,
  PassingMap,
  settlesWithin,
} from '@granary/core';
import { z } from 'zod';
import { ActivityPool } from './activity-pool';
import type { ActivityDefinition, Report, Work } from './work';

const LAST_REPORTS_MS = 2000;

/** A job's id begins with the id of the node that it came from. */
export type JobOffer = [jobId: string, work: Work];
export type JobReport = [jobId: string, report: Report];

// Parts of it are used later, in timers, where nothing would catch a throw.
const offerSchema = z.tuple([
  z.string(),
  z.looseObject({
    name: z.string(),
    input: z.string(),
    instanceId: z.string(),
    token: z.string(),
    attempt: z.number(),
    timeoutMs: z.number().optional(),
    isSuspect: z.boolean().optional(),
    trace: z.string().optional(),
  }),
]);

/** This process's activities, and their side of the talk with the silos that send them work. */
export class ActivityWorker {
  readonly pools = new Map<string, ActivityPool>();
  /** A job stays here until its report has been received. */
  private readonly jobs = new PassingMap<string, Cancel>();
  private readonly reporting = new InFlight();
  private lastSuspectId = '';

  constructor(
    private readonly hub: Hub,
    definitions: readonly ActivityDefinition[],
  ) {
    const { messenger } = hub;
    for (const definition of definitions) this.pools.set(definition.name, new ActivityPool(hub, definition));
    messenger.serve('activity', (offer: unknown) =>
      this.accept(checked(offerSchema, offer, 'GRANARY_INVALID_ARGUMENT', 'job')),
    );
    messenger.serve('activity-heartbeat', (ids: string[]) => JSON.stringify(ids.filter((id) => !this.jobs.has(id))));
    messenger.serve('activity-abort', (id: string) => {
      this.jobs.get(id)?.();
      return String(this.jobs.delete(id));
    });
  }

  async drain(deadline: number): Promise<void> {
    await Promise.all([...this.pools.values()].map((pool) => pool.drain(deadline)));
    await settlesWithin(this.reporting.empty(), LAST_REPORTS_MS);
  }

  private accept([id, work]: JobOffer): string {
    const pool = this.pools.get(work.name);
    if (!pool?.hasRoom) throw new Declined('the worker has no room');
    if (work.isSuspect) {
      // Each silo sends one suspect at a time, but there may be several silos.
      if (this.jobs.has(this.lastSuspectId)) throw new Declined('the worker is running suspect work');
      this.lastSuspectId = id;
    }
    const sender = this.hub.subjects.node(/^\w*/.exec(id)![0]);
    this.jobs.set(
      id,
      pool.run(work, (report) => void this.send(sender, [id, report])),
    );
    return 'null';
  }

  /** If the report is lost, the next heartbeat finds the job gone, and the silo sends it again. */
  private async send(sender: string, report: JobReport): Promise<void> {
    const deadline = monotonicClock.now() + this.hub.settings.callTimeoutMs;
    this.reporting.enter();
    await this.hub.messenger.call(sender, 'activity-report', JSON.stringify(report), deadline, String).catch(ignore);
    this.jobs.delete(report[0]);
    this.reporting.leave();
  }
}
