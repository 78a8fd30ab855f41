import type { ParcelStatus } from '@shop/common';
import { Carriers } from '@shop/worker';
import { type OrchestrationContext, Orchestrator } from 'nestjs-granary';
import { notify } from './notifications';
import type { Steps } from './saga';

const LONGEST_INTERVAL_FACTOR = 8;
const GIVE_UP_AFTER_MS = 30 * 24 * 3600_000;

export interface Watch {
  trackingNumber: string;
  accountId: string;
  shortestMs: number;
  /** What one run hands on to the next. */
  last?: { status: ParcelStatus; intervalMs: number; giveUpAt: number };
}

/** Checks on a parcel: soon after it has moved, and less and less often while it has not. */
@Orchestrator('tracking')
export class Tracking {
  *run(ctx: OrchestrationContext, watch: Watch): Steps<{ status: ParcelStatus | 'lost' } | void> {
    const { trackingNumber, accountId, shortestMs } = watch;
    const now = (): number => ctx.currentUtcDateTime.getTime();
    const last = watch.last ?? { status: 'booked', intervalMs: shortestMs, giveUpAt: now() + GIVE_UP_AFTER_MS };
    ctx.setCustomStatus({ status: last.status, intervalMs: last.intervalMs });
    ctx.logger.debug(`The parcel is ${last.status}. The next check is in ${last.intervalMs} ms.`);
    yield* ctx.createTimer(last.intervalMs);

    const status = yield* ctx.activities(Carriers).track(trackingNumber);
    const hasMoved = status !== last.status;
    if (hasMoved) yield* notify(ctx, { to: accountId, text: `Your parcel ${trackingNumber} is ${status}.` });
    if (status === 'delivered') return { status };
    if (now() >= last.giveUpAt) {
      yield* notify(ctx, { to: 'manager', text: `The parcel ${trackingNumber} is lost.` });
      return { status: 'lost' };
    }

    // Each check is a run of its own, so the history stays short however long the parcel takes.
    const intervalMs = hasMoved ? shortestMs : Math.min(2 * last.intervalMs, LONGEST_INTERVAL_FACTOR * shortestMs);
    ctx.continueAsNew({ ...watch, last: { ...last, status, intervalMs } } satisfies Watch);
  }
}
