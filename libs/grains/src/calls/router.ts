import type { Hub } from '@granary/cluster';
import { Declined, GranaryError, lastReading, overloaded, pacer, Precedence } from '@granary/core';
import { type CallChain, NO_CHAIN } from '../activation/turn';
import { type CallTarget, DEFAULT_WORKER_KEY, missingKey } from '../api/grains';
import { type GrainLabel, methodOf } from '../grain-type';
import type { Host } from '../hosting/host';
import { Call, describeCall } from './call';
import type { TypeFinder } from './type-finder';
import { precedenceOf, receiveCall, sendCall, type WireCall } from './wire';

export interface Caller {
  readonly chain: CallChain;
  /** False for a call that this process only passes on. */
  readonly isOwn: boolean;
  readonly precedence: Precedence;
  /** The call is not sent before this resolves. */
  readonly after?: Promise<void>;
}

export const THIS_PROCESS: Caller = { chain: NO_CHAIN, isOwn: true, precedence: Precedence.Own };
/** Its message has been admitted already. */
export const ANOTHER_PROGRAM: Caller = { chain: NO_CHAIN, isOwn: false, precedence: Precedence.Awaited };

/** Takes each call to where it can run, and again for as long as it is known not to have run. */
export class Router {
  constructor(
    private readonly hub: Hub,
    private readonly hosts: ReadonlyMap<string, Host>,
    private readonly types: TypeFinder,
  ) {
    hub.messenger.serve(
      'call',
      (wire: WireCall, arrival) => {
        const host = hosts.get(wire[0]);
        if (!host) throw new Declined('the silo that it reached does not host its type');
        return run(host, receiveCall(hub, host.definition, wire, arrival)) as Promise<string>;
      },
      precedenceOf,
    );
  }

  async call(target: CallTarget, method: string, given: unknown[], caller: Caller): Promise<unknown> {
    const { chain, isOwn, precedence, after } = caller;
    const { hub } = this;
    const { values, admission } = hub;
    const { type, key = DEFAULT_WORKER_KEY } = target;
    const host = this.hosts.get(type);
    const deadline = hub.callDeadline();
    const describe = (): string => describeCall({ type, key }, method);
    const describeArgs = (): string => `the arguments of ${describe()} (the method did not run)`;

    // The arguments are taken now, in the form that the first attempt is likely to need.
    let args: unknown[] | undefined;
    let encodedArgs: string | undefined;
    if (!host?.serves(key, isOwn)) encodedArgs = values.encodeArguments(given, describeArgs);
    else args = methodOf(host.definition, method).immutable ? given : values.copyArguments(given, describeArgs);
    const bytes = args === given ? 0 : values.lastArgumentBytes;
    if (isOwn && !admission.tryEnter(precedence, bytes)) throw overloaded(describe());

    try {
      await after;
      for (;;) {
        const turn = pacer.turnFor(precedence);
        if (turn) await turn;
        try {
          const kind = host?.definition.kind ?? this.types.kindOf(type) ?? (await this.types.discover(type));
          if (kind === 'grain' && target.key === undefined) throw missingKey(type);
          if (host?.serves(key, isOwn)) {
            args ??= values.decode(encodedArgs!) as unknown[];
            const request = { type, key, args, bytes, chain, deadline, isOwn, isRemote: false };
            return await this.runHere(host, new Call(request, methodOf(host.definition, method), hub));
          }
          encodedArgs ??= values.encodeArguments(args!, describeArgs);
          const address = kind === 'worker' ? hub.subjects.anyHost(type) : hub.addressOfOwner(type, key);
          const reply = await sendCall(hub, address, 'call', { type, key, method, encodedArgs, chain, deadline });
          return values.revive(reply, () => `the result of ${describe()}`);
        } catch (error) {
          this.refuseToWaitForWorkers(error, type);
          await hub.pauseAfter(error, deadline, describe);
        }
      }
    } finally {
      if (isOwn) admission.leave(bytes);
    }
  }

  private runHere(host: Host, call: Call): Promise<unknown> {
    return run(host, call).catch((error: unknown) => {
      if (error instanceof Declined) throw error;
      throw this.hub.errors.copy(error);
    });
  }

  private refuseToWaitForWorkers(error: unknown, type: string): void {
    const kind: GrainLabel['kind'] | undefined = this.hosts.get(type)?.definition.kind;
    if (!(error instanceof Declined) || this.hub.phase !== 'closing' || kind !== 'worker') return;
    throw new GranaryError(
      'GRANARY_UNAVAILABLE',
      `The last process that hosts "${type}" is stopping. The call did not run.`,
    );
  }
}

function run(host: Host, call: Call): Promise<unknown> {
  if (lastReading.at < call.request.deadline) host.accept(call);
  else call.expire();
  return call.awaitResult();
}
