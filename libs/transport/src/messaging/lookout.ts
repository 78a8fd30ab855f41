import { Declined, monotonicClock } from '@granary/core';
import type { Broker } from '../brokers/broker';
import type { Subjects } from '../subjects';
import type { OutgoingCall } from './outgoing-call';

const PROBE_INTERVAL_MS = 1000;
const PING_INTERVAL_MS = 100;
/** For this long after its last answer, an address is called without a ping. */
const TRUST_MS = 20;
const NO_DATA = new Uint8Array();

interface Sender {
  send(call: OutgoingCall): void;
  ping(address: string): Promise<unknown>;
}

interface Hold {
  calls: OutgoingCall[];
  readonly pings: NodeJS.Timeout;
}

/**
 * The broker bounces a call to a dead process, which proves that it did not run, unless someone subscribes to a
 * wildcard. While that is so, calls to an address that has fallen silent stay here until it answers a ping.
 */
export class Lookout {
  private readonly answeredAt = new Map<string, number>();
  private readonly holds = new Map<string, Hold>();
  private readonly probes: NodeJS.Timeout;
  private unbouncedProbes = 0;

  constructor(
    broker: Broker,
    subjects: Subjects,
    bounceTo: string,
    private readonly sender: Sender,
  ) {
    const probe = (): void => {
      this.unbouncedProbes++;
      this.answeredAt.clear();
      broker.publish(subjects.node('nobody'), NO_DATA, { replyTo: bounceTo });
    };
    broker.subscribe(bounceTo, ({ isBounce }) => void (isBounce && (this.unbouncedProbes = 0)));
    this.probes = setInterval(probe, PROBE_INTERVAL_MS).unref();
    probe();
  }

  /** The last probe may still be on its way. */
  private get areBouncesHidden(): boolean {
    return this.unbouncedProbes > 1;
  }

  /** Sends the call now or later, and in its order. */
  pass(call: OutgoingCall): void {
    const hold = this.holds.get(call.address);
    if (hold) hold.calls.push(call);
    else if (this.areBouncesHidden && this.isSilent(call.address)) this.hold(call);
    else this.sender.send(call);
  }

  noteAnswer(address: string): void {
    if (this.areBouncesHidden) this.answeredAt.set(address, monotonicClock.now());
  }

  /** Has the calls that are held for the address routed anew. */
  decline(address: string, reason = new Declined('the silo that it was meant for has gone')): void {
    for (const call of this.take(address)) call.fail(reason);
  }

  /** Gives the calls that were still held. */
  close(): OutgoingCall[] {
    clearInterval(this.probes);
    return [...this.holds.keys()].flatMap((address) => this.take(address));
  }

  private isSilent(address: string): boolean {
    return monotonicClock.now() - (this.answeredAt.get(address) ?? -Infinity) > TRUST_MS;
  }

  private hold(first: OutgoingCall): void {
    const { address } = first;
    const isCurrent = (): boolean => this.holds.get(address) === hold;
    const ping = (): void => {
      hold.calls = hold.calls.filter(({ isSettled }) => !isSettled);
      if (hold.calls.length === 0) return void this.take(address);
      this.sender.ping(address).then(
        () => isCurrent() && this.take(address).forEach((call) => this.sender.send(call)),
        (error: unknown) => isCurrent() && error instanceof Declined && this.decline(address, error),
      );
    };
    const hold: Hold = { calls: [first], pings: setInterval(ping, PING_INTERVAL_MS).unref() };
    this.holds.set(address, hold);
    ping();
  }

  private take(address: string): OutgoingCall[] {
    const hold = this.holds.get(address);
    clearInterval(hold?.pings);
    this.holds.delete(address);
    return hold?.calls ?? [];
  }
}
