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

/** The name of a service, alone or with whatever else calls in a row are likely to share. */
export type Heading = string | readonly [service: string, ...details: string[]];

export interface OutboundCall {
  readonly heading: Heading;
  readonly body: Body;
}

export interface OutboundReply {
  readonly callId: number;
  readonly outcome: Outcome;
  readonly body: Body;
}

export type CallRun = [heading: Heading, ...bodies: unknown[]];
/** The replies to calls with consecutive numbers. */
export type ReplyRun = [firstCallId: number, outcome: Outcome, ...bodies: unknown[]];

/**
 * One message between two processes. Its calls are numbered from `firstCallId` on. With a manifest, a newline and the
 * long texts follow the JSON.
 */
export type Frame = [sender: string, firstCallId: number, calls: CallRun[], replies: ReplyRun[], texts?: Manifest];

const NEWLINE = 0x0a;

export function encodeFrame(
  sender: string,
  firstCallId: number,
  calls: OutboundCall[],
  replies: OutboundReply[],
): Buffer {
  const texts = new LongTexts();
  const callList = listOf(calls, haveOneHeading, ({ heading }) => [heading], texts);
  const replyList = listOf(replies, areConsecutive, ({ callId, outcome }) => [callId, outcome], texts);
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
  const isSound = NODE_ID.test(sender) && Number.isSafeInteger(firstCallId) && areRuns(calls) && areRuns(replies);
  if (!isSound) throw new Error('it is not a frame');
  if (manifest) LongTexts.restore([calls, replies], manifest, bytes.subarray(end < 0 ? bytes.length : end + 1));
  return frame;
}

function areRuns(list: unknown): boolean {
  return Array.isArray(list) && list.every(Array.isArray);
}

function haveOneHeading({ heading: a }: OutboundCall, { heading: b }: OutboundCall): boolean {
  if (typeof a === 'string' || typeof b === 'string' || a.length !== b.length) return a === b;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

function areConsecutive(first: OutboundReply, second: OutboundReply): boolean {
  return second.callId === first.callId + 1 && second.outcome === first.outcome;
}

/** A body that is JSON already. */
class Text {
  constructor(readonly json: string) {}
}

/** The JSON of a list of runs, each of which holds what its items share, and then their bodies. */
function listOf<Item extends { body: Body }>(
  items: Item[],
  isOneRun: (previous: Item, next: Item) => boolean,
  beginRun: (first: Item) => unknown[],
  texts: LongTexts,
): string {
  if (items.length === 0) return '[]';
  const runs: unknown[][] = [];
  let run!: unknown[];
  let previous: Item | undefined;
  let hasText = false;
  for (const item of items) {
    if (!previous || !isOneRun(previous, item)) runs.push((run = beginRun(item)));
    const { body } = (previous = item);
    const isText = typeof body === 'string';
    run.push(isText ? new Text(body) : body.json);
    hasText ||= isText;
    if (!isText && LongTexts.isWorthLooking(body.length)) texts.takeFromLast(run);
  }
  // One call for the whole list is the quick way.
  return hasText ? `[${runs.map((members) => `[${members.map(jsonOf).join()}]`).join()}]` : JSON.stringify(runs);
}

function jsonOf(member: unknown): string {
  return member instanceof Text ? member.json : JSON.stringify(member);
}
