import {
  deadlines,
  type Describe,
  lastReading,
  outcomeUnknown,
  overloaded,
  Precedence,
  type Receiver,
  type Timeout,
} from '@granary/core';
import type { IncomingCall } from '@granary/transport';
import type { Hub } from './hub';

/** Serves a request, and either throws or gives the receiver one answer. */
export type Server<Request, Result> = (request: Request, receiver: Receiver<Result>) => void;

export interface Service<Request, Result> {
  readonly name: string;
  /** Absent in a process that can only ask. */
  readonly serve?: Server<Request, Result>;
  /** Gives no address for a request that is to be served here. */
  readonly addressFor: (request: Request, isRepeat: boolean) => string | undefined;
  readonly precedence: Precedence;
}

/**
 * Takes one request to where it is served, and again for as long as it is declined. It works by callbacks, since a
 * burst keeps thousands of these waiting, and the collector would copy all their promises.
 */
export class ServiceCall<Request, Result> implements Receiver {
  private readonly bytes: number;
  private readonly deadline: number;
  private readonly givesUpAt: number;
  /** Of an attempt that is served here. The messenger watches the others. */
  private timeout?: Timeout;
  private isSettled = false;

  constructor(
    private readonly hub: Hub,
    private readonly service: Service<Request, Result>,
    private readonly request: Request,
    private readonly describe: Describe,
    private readonly receiver: Receiver<Result>,
    patienceMs = Infinity,
  ) {
    this.bytes = textBytesIn(request);
    this.deadline = hub.callDeadline();
    this.givesUpAt = Math.min(this.deadline, lastReading.at + patienceMs);
  }

  start(): void {
    const { precedence } = this.service;
    const asSender = precedence === Precedence.Outside ? Precedence.Own : precedence;
    if (this.hub.admission.tryEnter(asSender, this.bytes)) this.attempt(false);
    else this.receiver.reject(overloaded(this.describe()));
  }

  resolve(result: unknown): void {
    if (this.settle()) this.receiver.resolve(result as Result);
  }

  /** Ends one attempt. Only `fail` ends the call. */
  reject(error: unknown): void {
    if (this.isSettled) return;
    this.timeout?.cancel();
    this.hub.pauseAfter(error, this.givesUpAt, this.describe).then(
      () => this.attempt(true),
      (refusal: unknown) => this.fail(refusal),
    );
  }

  expire(): void {
    this.fail(outcomeUnknown(this.describe(), 'no answer came in time'));
  }

  private attempt(isRepeat: boolean): void {
    const { hub, service, request, deadline } = this;
    try {
      const address = service.addressFor(request, isRepeat);
      if (address)
        return hub.messenger.send(address, service.name, JSON.stringify(request), deadline, this.describe, this);
      this.timeout = deadlines.add(this, deadline);
      service.serve!(request, this);
    } catch (error) {
      this.reject(error);
    }
  }

  private fail(error: unknown): void {
    if (this.settle()) this.receiver.reject(error);
  }

  /** Tells whether this is its first outcome. */
  private settle(): boolean {
    if (this.isSettled) return false;
    this.timeout?.cancel();
    this.hub.admission.leave(this.bytes);
    return (this.isSettled = true);
  }
}

/** Takes the answer to a request that another process has sent. */
export class JsonAnswer implements Receiver {
  constructor(private readonly call: IncomingCall) {}

  resolve(result: unknown): void {
    let json;
    try {
      json = JSON.stringify(result ?? null);
    } catch (error) {
      return this.reject(error);
    }
    this.call.resolve(json);
  }

  reject(error: unknown): void {
    this.call.reject(error);
  }
}

/** Requests hold users' values as encoded text, in their own fields. */
function textBytesIn(request: unknown): number {
  if (typeof request !== 'object') return 0;
  let bytes = 0;
  for (const name in request) {
    const field = (request as Record<string, unknown>)[name];
    if (typeof field === 'string') bytes += field.length;
  }
  return bytes;
}
