import type { Hub } from '@granary/cluster';
import { callersTrace, Declined, isTracing, Precedence, rejection } from '@granary/core';
import { NO_CHAIN } from '../activation/turn';
import { type CallTarget, DEFAULT_WORKER_KEY } from '../api/grains';
import { grainSpan } from '../grain-span';
import type { Host } from '../hosting/host';
import { type Caller, RoutedCall } from './routed-call';
import type { TypeFinder } from './type-finder';
import { precedenceOf, receiveCall, typeOfCall, type WireCall } from './wire';

export const THIS_PROCESS: Caller = { chain: NO_CHAIN, isOwn: true, precedence: Precedence.Own };
/** Its message has been admitted already. */
export const ANOTHER_PROGRAM: Caller = { chain: NO_CHAIN, isOwn: false, precedence: Precedence.Awaited };

/** Where calls enter: those that this process makes, and those that other processes send to its hosts. */
export class Router {
  constructor(
    private readonly hub: Hub,
    private readonly hosts: ReadonlyMap<string, Host>,
    private readonly types: TypeFinder,
  ) {
    hub.messenger.services.offer(
      'call',
      (wire: WireCall, incoming) => {
        const host = hosts.get(typeOfCall(incoming));
        if (!host) throw new Declined('the silo that it reached does not host its type');
        receiveCall(hub, host.definition, wire, incoming).submitTo(host);
      },
      precedenceOf,
    );
  }

  call(target: CallTarget, method: string, args: unknown[], caller: Caller): Promise<unknown> {
    if (!isTracing()) return this.route(target, method, args, caller);
    const grain = { type: target.type, key: target.key ?? DEFAULT_WORKER_KEY };
    const span = grainSpan('call', grain, method, { kind: 'CLIENT', parent: callersTrace() });
    return span.follow(this.route(target, method, args, { ...caller, trace: span.trace }));
  }

  private route(target: CallTarget, method: string, args: unknown[], caller: Caller): Promise<unknown> {
    try {
      return new RoutedCall(this.hub, this.types, this.hosts.get(target.type), target, method, args, caller).start();
    } catch (error) {
      return rejection(error);
    }
  }
}
