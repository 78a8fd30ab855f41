import { NODE_ID } from '../subjects';

export enum Outcome {
  Result,
  Error,
  Declined,
}

export type CallEntry = [service: string, body: unknown];
export type ReplyEntry = [callId: number, outcome: Outcome, body: unknown];

/** One message between two processes. Its calls are numbered from `firstCallId` on. */
export type Frame = [sender: string, firstCallId: number, calls: CallEntry[], replies: ReplyEntry[]];

// Bodies are encoded when a call is made, so entries and frames are put together as text.

export function encodeCall(service: string, body: string): string {
  return `["${service}",${body}]`;
}

export function encodeReply(callId: number, outcome: Outcome, body: string): string {
  return `[${callId},${outcome},${body}]`;
}

export function encodeFrame(sender: string, firstCallId: number, calls: string[], replies: string[]): Buffer {
  return Buffer.from(`["${sender}",${firstCallId},[${calls.join()}],[${replies.join()}]]`);
}

export function decodeFrame(data: Uint8Array): Frame {
  const frame = JSON.parse(Buffer.from(data.buffer, data.byteOffset, data.length).toString()) as Frame;
  const [sender, firstCallId, calls, replies] = frame;
  const isSound =
    NODE_ID.test(sender) && Number.isSafeInteger(firstCallId) && Array.isArray(calls) && Array.isArray(replies);
  if (!isSound) throw new Error('it is not a frame');
  return frame;
}
