import type { Hub } from '@granary/cluster';
import {
  type GrainId,
  invalidArgument,
  lastReading,
  parseKey,
  Precedence,
  type Receiver,
  type Trace,
} from '@granary/core';
import type { IncomingCall } from '@granary/transport';
import { type CallChain, NO_CHAIN } from '../activation/turn';
import { type GrainType, methodOf } from '../grain-type';
import { type Call, describeCall, RemoteCall } from './call';

// The host's own timeout says whether the method started, so it gets the chance to arrive first.
const ANSWER_GRACE_MS = 250;

/** A call between processes. It carries the time that is left, since their clocks differ. */
export type WireCall = [key: string, args: unknown[], leftMs: number, chain?: CallChain, trace?: Trace];

type CallHeading = [service: string, type: string, method: string];

export interface TaggedCall extends GrainId {
  readonly method: string;
  /** In their tagged form. */
  readonly args: unknown[];
  readonly argumentBytes: number;
  readonly chain: CallChain;
  readonly deadline: number;
  readonly trace?: Trace;
}

/** The receiver gets the parsed reply. */
export function sendCall(hub: Hub, address: string, service: string, call: TaggedCall, receiver: Receiver): void {
  const { type, key, method, args, chain, deadline, trace } = call;
  const wire: WireCall = [key, args, Math.ceil(deadline - lastReading.at)];
  if (trace) wire.push(chain, trace);
  else if (chain.length > 0) wire.push(chain);
  const describe = (): string => describeCall(call, method);
  hub.messenger.send(
    address,
    [service, type, method] satisfies CallHeading,
    { json: wire, length: call.argumentBytes },
    deadline + ANSWER_GRACE_MS,
    describe,
    receiver,
  );
}

/** A call with a chain has a turn waiting for it. */
export function precedenceOf(wire: WireCall | null): Precedence {
  return wire?.[3]?.length ? Precedence.Awaited : Precedence.Outside;
}

export function typeOfCall({ heading }: IncomingCall): string {
  return (heading as CallHeading)[1];
}

export function receiveCall(hub: Hub, definition: GrainType, wire: WireCall, incoming: IncomingCall): Call {
  const type = definition.name;
  const method = (incoming.heading as CallHeading)[2];
  const [key, json, leftMs, chain = NO_CHAIN, trace] = wire;
  // The queues that a call passes through serve others too, and a throw inside them would leave those waiting.
  if (!Array.isArray(json) || typeof leftMs !== 'number' || !isChain(chain))
    throw invalidArgument('A call from another process is malformed.');
  const args = hub.values.reviveArguments(json, () => `the arguments of ${describeCall({ type, key }, method)}`);
  const { bytes, arrivedAt } = incoming;
  const deadline = arrivedAt + leftMs;
  const isLate = lastReading.at >= deadline;
  const request = { type, key: parseKey(key), args, bytes, chain, deadline, isLate, isOwn: false, trace };
  return new RemoteCall(request, methodOf(definition, method), hub, incoming);
}

function isChain(chain: unknown): boolean {
  return Array.isArray(chain) && chain.every(isLink);
}

function isLink(link: unknown): boolean {
  const { type, key, method } = Object(link) as Record<string, unknown>;
  return typeof type === 'string' && typeof key === 'string' && typeof method === 'string';
}
