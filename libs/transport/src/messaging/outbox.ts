import { type Admission, LARGE_VALUE_CHARACTERS } from '@granary/core';
import Denque from 'denque';
import type { OutboundReply } from './frame';
import type { OutgoingCall } from './outgoing-call';

// Small enough that the receiver works on one frame while the sender fills the next.
export const FRAME_ENTRIES = 128;
/**
 * By the bodies' estimates, only the last entry of a frame reaches beyond this. NATS and its client read 64 KiB at a
 * time, and copy each message that spans two reads.
 */
export const FRAME_CHARACTERS = 24 * 1024;

/** What waits to go to one address, in order. */
export class Outbox {
  /** A large frame is on its way, and nothing may overtake it. */
  isTransferring = false;
  private readonly calls = new Denque<OutgoingCall>();
  private readonly replies = new Denque<OutboundReply>();

  constructor(
    readonly address: string,
    private readonly unsentReplies: Admission,
  ) {}

  get isEmpty(): boolean {
    return this.calls.isEmpty() && this.replies.isEmpty();
  }

  get size(): number {
    return this.calls.length + this.replies.length;
  }

  addCall(call: OutgoingCall): void {
    this.calls.push(call);
  }

  addReply(reply: OutboundReply): void {
    this.replies.push(reply);
    if (isLarge(reply)) this.unsentReplies.enter(reply.body.length);
  }

  /** A caller that has stalled must not keep the room that others' replies need. */
  dropLargeReplies(): void {
    for (let left = this.replies.length; left > 0; left--) {
      const reply = this.takeReply()!;
      if (!isLarge(reply)) this.addReply(reply);
    }
  }

  takeAllCalls(): OutgoingCall[] {
    return this.calls.splice(0, this.calls.length) ?? [];
  }

  takeFrame(): { calls: OutgoingCall[]; replies: OutboundReply[] } {
    const calls: OutgoingCall[] = [];
    const replies: OutboundReply[] = [];
    let characters = 0;
    const hasRoom = (): boolean => characters < FRAME_CHARACTERS && calls.length + replies.length < FRAME_ENTRIES;
    for (let reply; hasRoom() && (reply = this.takeReply()); characters += reply.body.length) replies.push(reply);
    for (let call; hasRoom() && (call = this.calls.shift()); characters += call.body.length)
      if (!call.isSettled) calls.push(call);
    return { calls, replies };
  }

  private takeReply(): OutboundReply | undefined {
    const reply = this.replies.shift();
    if (reply && isLarge(reply)) this.unsentReplies.leave(reply.body.length);
    return reply;
  }
}

function isLarge({ body }: OutboundReply): boolean {
  return body.length > LARGE_VALUE_CHARACTERS;
}
