import { type Admission, LARGE_VALUE_CHARACTERS } from '@granary/core';
import Denque from 'denque';
import type { OutgoingCall } from './outgoing-call';

// Small enough that the receiver works on one frame while the sender fills the next.
export const FRAME_ENTRIES = 128;
/** Only the last entry of a frame reaches beyond this. */
export const FRAME_CHARACTERS = 64 * 1024;

/** What waits to go to one address, in order. */
export class Outbox {
  /** A large frame is on its way, and nothing may overtake it. */
  isTransferring = false;
  private readonly calls = new Denque<OutgoingCall>();
  private readonly replies = new Denque<string>();

  constructor(
    readonly address: string,
    private readonly unsentReplies: Admission,
  ) {}

  get isEmpty(): boolean {
    return this.calls.isEmpty() && this.replies.isEmpty();
  }

  addCall(call: OutgoingCall): void {
    this.calls.push(call);
  }

  addReply(entry: string): void {
    this.replies.push(entry);
    if (entry.length > LARGE_VALUE_CHARACTERS) this.unsentReplies.enter(entry.length);
  }

  /** A caller that has stalled must not keep the room that others' replies need. */
  dropLargeReplies(): void {
    for (let left = this.replies.length; left > 0; left--) {
      const entry = this.takeReply()!;
      if (entry.length <= LARGE_VALUE_CHARACTERS) this.addReply(entry);
    }
  }

  takeAllCalls(): OutgoingCall[] {
    return this.calls.splice(0, this.calls.length) ?? [];
  }

  takeFrame(): { calls: OutgoingCall[]; replies: string[] } {
    const calls: OutgoingCall[] = [];
    const replies: string[] = [];
    let characters = 0;
    while (!this.isEmpty && characters < FRAME_CHARACTERS && calls.length + replies.length < FRAME_ENTRIES) {
      const next = this.takeReply() ?? this.calls.shift()!;
      if (typeof next === 'string') {
        replies.push(next);
        characters += next.length;
      } else if (!next.isSettled) {
        calls.push(next);
        characters += next.entry.length;
      }
    }
    return { calls, replies };
  }

  private takeReply(): string | undefined {
    const entry = this.replies.shift();
    if (entry && entry.length > LARGE_VALUE_CHARACTERS) this.unsentReplies.leave(entry.length);
    return entry;
  }
}
