import type { Tagged } from '@granary/core';
import { NODE_ID } from '../subjects';
import { LongTexts, type Manifest } from './long-texts';

export enum Outcome {
  Result,
  Error,
  Declined,
}

/** JSON text, or a copy that becomes text together with the rest of its frame, which costs half as much. */
export type Body = string | Tagged;

export interface OutboundCall {
  readonly service: string;
  readonly body: Body;
}

export interface OutboundReply {
  readonly callId: number;
  readonly outcome: Outcome;
  readonly body: Body;
}

export type CallEntry = [service: string, body: unknown];
export type ReplyEntry = [callId: number, outcome: Outcome, body: unknown];

/**
 * One message between two processes. Its calls are numbered from `firstCallId` on. With a manifest, a newline and the
 * long texts follow the JSON.
 */
export type Frame = [sender: string, firstCallId: number, calls: CallEntry[], replies: ReplyEntry[], texts?: Manifest];

const NEWLINE = 0x0a;

export function encodeFrame(
  sender: string,
  firstCallId: number,
  calls: OutboundCall[],
  replies: OutboundReply[],
): Buffer {
  const texts = new LongTexts();
  const callList = listOf(calls, ({ service }, json) => [service, json], texts);
  const replyList = listOf(replies, ({ callId, outcome }, json) => [callId, outcome, json], texts);
  return texts.appendTo(
    (manifest) =>
      `["${sender}",${firstCallId},${callList},${replyList}${manifest ? `,${JSON.stringify(manifest)}` : ''}]`,
  );
}

export function decodeFrame(data: Uint8Array): Frame {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const end = bytes.indexOf(NEWLINE);
  const frame = JSON.parse(bytes.toString('utf8', 0, end < 0 ? bytes.length : end)) as Frame;
  const [sender, firstCallId, calls, replies, manifest] = frame;
  const isSound =
    NODE_ID.test(sender) && Number.isSafeInteger(firstCallId) && Array.isArray(calls) && Array.isArray(replies);
  if (!isSound) throw new Error('it is not a frame');
  if (manifest) LongTexts.restore([calls, replies], manifest, bytes.subarray(end < 0 ? bytes.length : end + 1));
  return frame;
}

/** The JSON of a list of entries, each of which ends with its item's body. */
function listOf<Item extends { body: Body }>(
  items: Item[],
  toEntry: (item: Item, json: unknown) => unknown[],
  texts: LongTexts,
): string {
  if (items.length === 0) return '[]';
  const entryOf = (item: Item): unknown[] | string => {
    const { body } = item;
    if (typeof body === 'string') return endingWith(body, toEntry(item, null));
    const entry = toEntry(item, body.json);
    if (LongTexts.isWorthLooking(body.length)) texts.takeFrom(entry);
    return entry;
  };
  const entries = items.map(entryOf);
  // One call for the whole list is the quick way, and is open unless an entry is text already.
  if (entries.every(Array.isArray)) return JSON.stringify(entries);
  return `[${entries.map((entry) => (typeof entry === 'string' ? entry : JSON.stringify(entry))).join()}]`;
}

/** The JSON of an entry, with JSON text in place of the `null` that it ends with. */
function endingWith(json: string, entry: unknown[]): string {
  return `${JSON.stringify(entry).slice(0, -'null]'.length)}${json}]`;
}
