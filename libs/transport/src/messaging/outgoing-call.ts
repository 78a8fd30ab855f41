import {
  deadlines,
  type Describe,
  GranaryError,
  outcomeUnknown,
  type PassingMap,
  type Receiver,
  type Timeout,
} from '@granary/core';
import type { Body, Heading, OutboundCall } from './frame';

/** A call from the moment it is made until it is answered or given up. */
export class OutgoingCall implements OutboundCall {
  /** Given when it is sent. */
  id = -1;
  isSettled = false;
  private readonly timeout: Timeout;

  constructor(
    readonly address: string,
    readonly heading: Heading,
    public body: Body,
    deadline: number,
    private readonly describe: Describe,
    private readonly awaited: PassingMap<number, OutgoingCall>,
    private readonly receiver: Receiver,
  ) {
    this.timeout = deadlines.add(this, deadline);
  }

  /** Gives up the body, which the frame holds from now on. */
  markSent(id: number): void {
    this.body = '';
    this.awaited.set((this.id = id), this);
  }

  succeed(result: unknown): void {
    if (this.isSettled) return;
    this.forget();
    this.receiver.resolve(result);
  }

  fail(error: unknown): void {
    if (this.isSettled) return;
    this.forget();
    this.receiver.reject(error);
  }

  expire(): void {
    this.giveUp('no answer came in time');
  }

  giveUp(reason: string): void {
    this.fail(
      this.id < 0
        ? new GranaryError('GRANARY_UNAVAILABLE', `Could not send ${this.describe()}: ${reason}. It did not run.`)
        : outcomeUnknown(this.describe(), reason),
    );
  }

  private forget(): void {
    this.isSettled = true;
    this.body = '';
    this.timeout.cancel();
    this.awaited.delete(this.id);
  }
}
