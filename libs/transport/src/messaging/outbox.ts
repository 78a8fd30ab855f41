import Denque from 'denque';
import type { OutgoingCall } from './outgoing-call';

// Small enough that the receiver works on one frame while the sender fills the next.
const FRAME_ENTRIES = 128;
const FRAME_CHARACTERS = 64 * 1024;

/** What waits to go to one address, in order. */
export class Outbox {
  /** A large frame is on its way, and nothing may overtake it. */
  isTransferring = false;
  private readonly calls = new Denque<OutgoingCall>();
  private readonly replies = new Denque<string>();

  constructor(readonly address: string) {}

  get isEmpty(): boolean {
    return this.calls.isEmpty() && this.replies.isEmpty();
  }

  addCall(call: OutgoingCall): void {
    this.calls.push(call);
  }

  addReply(entry: string): void {
    this.replies.push(entry);
  }

  takeAllCalls(): OutgoingCall[] {
    return this.calls.splice(0, this.calls.length) ?? [];
  }

  takeFrame(): { calls: OutgoingCall[]; replies: string[] } {
    const calls: OutgoingCall[] = [];
    const replies: string[] = [];
    let characters = 0;
    while (!this.isEmpty && characters < FRAME_CHARACTERS && calls.length + replies.length < FRAME_ENTRIES) {
      const next = this.replies.shift() ?? this.calls.shift()!;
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
}
