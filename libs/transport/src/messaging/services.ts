import {
  type Admission,
  Declined,
  type ErrorCodec,
  type InFlight,
  monotonicClock,
  overloaded,
  pacer,
  type Precedence,
  type Receiver,
} from '@granary/core';
import { type Body, type CallRun, type Heading, type OutboundReply, Outcome } from './frame';
import { FRAME_CHARACTERS } from './outbox';

/** A call from another process. It is answered once: with a result, or with `Declined` to have it sent again. */
export interface IncomingCall extends Receiver<Body> {
  readonly heading: Heading;
  /** The calls of one frame share its size. */
  readonly bytes: number;
  /** On the monotonic clock. */
  readonly arrivedAt: number;
}

/** Takes a call's parsed body, and either throws or sees to its answer. */
export type Handler<Request = never> = (request: Request, call: IncomingCall) => void;

interface Offering {
  readonly handle: Handler;
  readonly precedenceOf: (body: never) => Precedence;
}

/** What this process serves to others: it admits their calls, starts them in their turn, and encodes the answers. */
export class Services {
  private readonly offerings = new Map<string, Offering>();
  /** Encoded once, so that refusing costs less than serving. */
  private readonly refusal: string;

  constructor(
    private readonly errors: ErrorCodec,
    private readonly admission: Admission,
    private readonly owedWork: InFlight,
    private readonly send: (address: string, reply: OutboundReply) => void,
  ) {
    this.refusal = errors.encode(
      Object.assign(overloaded('a request at the process that it reached'), { stack: undefined }),
    );
  }

  get names(): string[] {
    return [...this.offerings.keys()];
  }

  offer<Request>(name: string, handle: Handler<Request>, precedenceOf: (request: Request) => Precedence): void {
    this.offerings.set(name, { handle, precedenceOf });
  }

  /** Gives the number of calls. */
  receive(replyAddress: string, firstCallId: number, runs: CallRun[], frameBytes: number): number {
    const arrivedAt = monotonicClock.now();
    const count = runs.reduce((sum, run) => sum + Math.max(run.length - 1, 0), 0);
    // Only its last entry takes a frame far beyond the usual size, so that one is charged with the excess.
    const sharedBytes = Math.min(frameBytes, FRAME_CHARACTERS);
    const share = Math.ceil(sharedBytes / count);
    let index = 0;
    for (const [heading, ...bodies] of runs) {
      const offering = this.offerings.get(Array.isArray(heading) ? (heading[0] as string) : (heading as string));
      for (const body of bodies) {
        const bytes = index < count - 1 ? share : share + frameBytes - sharedBytes;
        const call = new OwedAnswer(this, replyAddress, firstCallId + index++, heading, bytes, arrivedAt);
        this.admit(offering, body as never, call);
      }
    }
    return count;
  }

  answer(call: OwedAnswer, outcome: Outcome, body: Body): void {
    if (call.isAdmitted) this.admission.leave(call.bytes);
    this.send(call.replyAddress, { callId: call.id, outcome, body });
    this.owedWork.leave();
  }

  answerWithError(call: OwedAnswer, error: unknown): void {
    if (error instanceof Declined) this.answer(call, Outcome.Declined, JSON.stringify(error.reason));
    else this.answer(call, Outcome.Error, this.errors.encode(error));
  }

  private admit(offering: Offering | undefined, body: never, call: OwedAnswer): void {
    this.owedWork.enter();
    if (!offering) return call.reject(new Declined('the process that it reached does not serve it'));
    const precedence = offering.precedenceOf(body);
    call.isAdmitted = this.admission.tryEnter(precedence, call.bytes);
    if (!call.isAdmitted) this.answer(call, Outcome.Error, this.refusal);
    else if (pacer.mayStart(precedence)) start(offering, body, call);
    else pacer.defer(start.bind(undefined, offering, body, call), precedence);
  }
}

function start({ handle }: Offering, body: never, call: IncomingCall): void {
  try {
    handle(body, call);
  } catch (error) {
    call.reject(error);
  }
}

/** Whoever serves it must answer exactly once: each answer gives back its room. */
class OwedAnswer implements IncomingCall {
  isAdmitted = false;

  constructor(
    private readonly services: Services,
    readonly replyAddress: string,
    readonly id: number,
    readonly heading: Heading,
    readonly bytes: number,
    readonly arrivedAt: number,
  ) {}

  resolve(result: Body): void {
    this.services.answer(this, Outcome.Result, result);
  }

  reject(error: unknown): void {
    this.services.answerWithError(this, error);
  }
}
