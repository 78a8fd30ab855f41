import type { Hub } from '@granary/cluster';
import { type GrainId, GranaryError, monotonicClock, parseKey, Precedence } from '@granary/core';
import type { Arrival } from '@granary/transport';
import type { CallChain } from '../activation/turn';
import { type GrainType, methodOf } from '../grain-type';
import { Call, describeCall } from './call';

// The host's own timeout says whether the method started, so it gets the chance to arrive first.
const ANSWER_GRACE_MS = 250;

/** A call between processes. It carries the time that is left, since their clocks differ. */
export type WireCall = [type: string, key: string, method: string, args: unknown[], leftMs: number, chain: CallChain];

export interface EncodedCall extends GrainId {
  readonly method: string;
  readonly encodedArgs: string;
  readonly chain: CallChain;
  readonly deadline: number;
}

/** Gives the parsed reply. */
export function sendCall(hub: Hub, address: string, service: string, call: EncodedCall): Promise<unknown> {
  const { type, key, method, encodedArgs, chain, deadline } = call;
  const leftMs = Math.ceil(deadline - monotonicClock.now());
  const links = chain.length > 0 ? JSON.stringify(chain) : '[]';
  const body = `["${type}",${JSON.stringify(key)},${JSON.stringify(method)},${encodedArgs},${leftMs},${links}]`;
  return hub.messenger.call(address, service, body, deadline + ANSWER_GRACE_MS, () => describeCall(call, method));
}

/** A call with a chain has a turn waiting for it. */
export function precedenceOf(wire: WireCall): Precedence {
  return wire[5]?.length > 0 ? Precedence.Awaited : Precedence.Outside;
}

export function receiveCall(hub: Hub, definition: GrainType, wire: WireCall, { at, bytes }: Arrival): Call {
  const [type, key, method, json, leftMs, chain] = wire;
  // The queues that a call passes through serve others too, and a throw inside them would leave those waiting.
  if (!Array.isArray(json) || typeof leftMs !== 'number' || !isChain(chain))
    throw new GranaryError('GRANARY_INVALID_ARGUMENT', 'A call from another process is malformed.');
  const args = hub.values.reviveArguments(json, () => `the arguments of ${describeCall({ type, key }, method)}`);
  const deadline = at + leftMs;
  const request = { type, key: parseKey(key), args, bytes, chain, deadline, isOwn: false, isRemote: true };
  return new Call(request, methodOf(definition, method), hub);
}

function isChain(chain: unknown): boolean {
  return Array.isArray(chain) && chain.every(isLink);
}

function isLink(link: unknown): boolean {
  const { type, key, method } = Object(link) as Record<string, unknown>;
  return typeof type === 'string' && typeof key === 'string' && typeof method === 'string';
}
