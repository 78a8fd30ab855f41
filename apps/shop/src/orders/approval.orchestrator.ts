import { type OrchestrationContext, Orchestrator } from 'nestjs-granary';
import type { OrderTiming } from '../settings';
import { notify } from './notifications';
import type { Steps } from './saga';

/** Its value is `true` to approve. */
export const DECISION_EVENT = 'decision';

export type Verdict = 'approved' | 'denied' | 'not given in time';

export interface ApprovalRequest {
  subject: string;
  timing: OrderTiming;
}

/** Asks the manager, and the director if the manager does not answer. While it waits it is only rows in the database. */
@Orchestrator('approval')
export class Approval {
  *run(ctx: OrchestrationContext, { subject, timing }: ApprovalRequest): Steps<{ verdict: Verdict }> {
    const approvers = { manager: timing.escalationMs, director: timing.decisionMs };
    for (const [approver, timeout] of Object.entries(approvers)) {
      ctx.setCustomStatus({ waitingFor: approver });
      yield* notify(ctx, { to: approver, text: `Please decide on ${subject}.` });
      // A decision that came during the last step has been kept for this one.
      const decision = yield* ctx.waitForExternalEvent(DECISION_EVENT, { timeout, default: null });
      if (decision !== null) return { verdict: decision === true ? 'approved' : 'denied' };
    }
    return { verdict: 'not given in time' };
  }
}
