import { randomBytes } from 'node:crypto';
import {
  Admission,
  Declined,
  DEFAULT_LIMITS,
  Deferred,
  type Describe,
  type ErrorCodec,
  forward,
  getOrCreate,
  InFlight,
  log,
  monotonicClock,
  oneLine,
  pacer,
  PassingMap,
  Precedence,
  type Receiver,
  settlesWithin,
} from '@granary/core';
import type { Broker, Message, Subscription } from '../brokers/broker';
import { Requester } from '../requester';
import type { Subjects } from '../subjects';
import { type Body, decodeFrame, encodeFrame, type Heading, Outcome } from './frame';
import { Intake } from './intake';
import { Lookout } from './lookout';
import { FRAME_ENTRIES, Outbox } from './outbox';
import { OutgoingCall } from './outgoing-call';
import { Pieces } from './pieces';
import { type Handler, Services } from './services';

const PING_TIMEOUT_MS = 5000;

/** Takes a call's parsed body and gives the result as JSON text. It throws `Declined` to have the call sent again. */
export type Service<Request = never> = (request: Request) => Promise<string> | string;

/** Calls between Granary's processes. All that goes to one address in one turn of the event loop shares a message. */
export class Messenger {
  readonly nodeId = randomBytes(9).toString('hex');
  readonly address: string;
  readonly requester: Requester;
  readonly lookout: Lookout;
  /** The calls, signals and starts that this process has accepted or made, and not finished. */
  readonly admission: Admission;
  /** Large results on their way out. */
  readonly unsentReplies: Admission;
  readonly services: Services;
  private readonly outboxes = new Map<string, Outbox>();
  private readonly awaited = new PassingMap<number, OutgoingCall>();
  private readonly owedWork = new InFlight();
  private readonly intake = new Intake(
    (data) => this.tryToRead(data),
    () => this.flush(),
    this.owedWork,
  );
  private readonly pieces: Pieces;
  private readonly bounceInbox: string;
  private readonly ownSubscription: Subscription;
  private nextCallId = 0;
  private isFlushDue = false;
  private lastFlushEntries = 0;
  private lastSender = { id: '', address: '' };
  private isClosed = false;

  constructor(
    readonly broker: Broker,
    readonly subjects: Subjects,
    private readonly errors: ErrorCodec,
    maxPendingBytes = DEFAULT_LIMITS.maxPendingBytes,
    callTimeoutMs = Infinity,
  ) {
    // The other half is for the work itself, and for a pace that slackens.
    this.admission = new Admission(maxPendingBytes, callTimeoutMs / 2);
    this.unsentReplies = new Admission(maxPendingBytes);
    this.services = new Services(errors, this.admission, this.owedWork, (address, reply) =>
      this.outboxFor(address).addReply(reply),
    );
    this.address = subjects.node(this.nodeId);
    this.requester = new Requester(broker, subjects.internal(`reply.${this.nodeId}`));
    this.pieces = new Pieces(broker, this.requester, subjects, this.address);
    this.bounceInbox = subjects.internal(`bounce.${this.nodeId}`);
    this.ownSubscription = this.listen(this.address);
    broker.subscribe(`${this.bounceInbox}.*.*`, (message) => this.receiveBounce(message));
    this.lookout = new Lookout(broker, subjects, this.bounceInbox, {
      send: (call) => this.outboxFor(call.address).addCall(call),
      ping: (address) => this.ping(address),
    });
    broker.onReconnect(() => this.flush());
    this.serve('ping', () => 'null');
  }

  /** Offers a service that answers with a promise. `services.offer` is the form without one. */
  serve<Request>(name: string, service: Service<Request>, precedence = Precedence.Upkeep): void {
    const handle: Handler<Request> = (body, call) => forward(Promise.resolve(service(body)), call);
    this.services.offer(name, handle, () => precedence);
  }

  /** Takes calls on a further address: as one member of its queue group, or else along with every listener. */
  listen(address: string, queueGroup?: string): Subscription {
    return this.broker.subscribe(address, (message) => this.receive(message), queueGroup);
  }

  /** Gives the parsed result. Throws `Declined` only when the call is known not to have run. */
  call(address: string, service: string, body: string, deadline: number, describe: Describe): Promise<unknown> {
    const result = new Deferred<unknown>();
    this.send(address, service, body, deadline, describe, result);
    return result.promise;
  }

  /** As `call`, without the promise. */
  send(address: string, heading: Heading, body: Body, deadline: number, describe: Describe, receiver: Receiver): void {
    const call = new OutgoingCall(address, heading, body, deadline, describe, this.awaited, receiver);
    if (this.isClosed) call.giveUp('this process has stopped');
    else this.lookout.pass(call);
  }

  /** Goes out even to an address that has fallen silent. */
  ping(address: string): Promise<unknown> {
    const deadline = monotonicClock.now() + PING_TIMEOUT_MS;
    const result = new Deferred<unknown>();
    const call = new OutgoingCall(address, 'ping', '0', deadline, () => 'a ping', this.awaited, result);
    this.outboxFor(address).addCall(call);
    return result.promise;
  }

  /** Gives up the calls that a process, now known to be dead, has not answered. */
  abandon(address: string): void {
    for (const call of this.awaited.values()) {
      if (call.address === address) call.giveUp('the silo that it was sent to has died');
    }
  }

  /** Answers all that has arrived, and then gives up its own calls. */
  async close(timeoutMs: number): Promise<void> {
    await settlesWithin(this.answerEverything(), timeoutMs);
    await this.ownSubscription.drain();
    await settlesWithin(this.answerEverything(), timeoutMs);
    this.isClosed = true;
    const unsent = [...this.outboxes.values()].flatMap((outbox) => outbox.takeAllCalls());
    for (const call of [...this.awaited.values(), ...unsent, ...this.lookout.close()])
      call.giveUp('this process has stopped');
  }

  private async answerEverything(): Promise<void> {
    await this.owedWork.empty();
    this.flush();
    await this.owedWork.empty();
  }

  /**
   * A lone caller has nobody to share a message with. The pacer's slice keeps one that calls its own process in a
   * loop, with no socket in between, from holding the event loop.
   */
  private get isAlone(): boolean {
    return this.lastFlushEntries <= 1 && this.awaited.size === 0 && !pacer.isSliceOver;
  }

  private outboxFor(address: string): Outbox {
    if (!this.isFlushDue) {
      this.isFlushDue = true;
      if (this.isAlone) process.nextTick(this.flush);
      else setImmediate(this.flush);
    }
    return (
      this.outboxes.get(address) ?? getOrCreate(this.outboxes, address, () => new Outbox(address, this.unsentReplies))
    );
  }

  private readonly flush = (): void => {
    this.isFlushDue = false;
    let entries = 0;
    for (const outbox of this.outboxes.values()) {
      entries += outbox.size;
      // One that has just been used is kept, since it is likely to be used again.
      if (outbox.isEmpty && !outbox.isTransferring) this.outboxes.delete(outbox.address);
      else if (this.broker.isConnected) while (!outbox.isEmpty && !outbox.isTransferring) this.sendFrame(outbox);
      // Replies wait for the connection to come back.
      else for (const call of outbox.takeAllCalls()) call.fail(new Declined('NATS is not connected'));
    }
    if (entries > 0) this.lastFlushEntries = entries;
  };

  private sendFrame(outbox: Outbox): void {
    const { calls, replies } = outbox.takeFrame();
    const firstId = this.nextCallId;
    const frame = encodeFrame(this.nodeId, firstId, calls, replies);
    for (const call of calls) call.markSent(this.nextCallId++);
    // If nobody is listening, the broker answers on this subject, which names the calls that did not run.
    const bounceTo = calls.length > 0 ? `${this.bounceInbox}.${firstId}.${calls.length}` : undefined;
    if (frame.length <= this.pieces.pieceBytes)
      return this.broker.publish(outbox.address, frame, { replyTo: bounceTo });

    outbox.isTransferring = true;
    this.owedWork.enter();
    void this.pieces
      .send(outbox.address, frame, bounceTo)
      .catch((error: unknown) => {
        calls.forEach((call) => call.fail(error));
        outbox.dropLargeReplies();
      })
      .finally(() => {
        outbox.isTransferring = false;
        this.flush();
        this.owedWork.leave();
      });
  }

  private receiveBounce({ subject, isBounce }: Message): void {
    if (!isBounce) return;
    const [firstId = 0, count = 0] = subject.split('.').slice(-2).map(Number);
    for (let id = Math.max(firstId, 0); id < Math.min(firstId + count, this.nextCallId); id++) {
      this.awaited.get(id)?.fail(new Declined('no process that serves it is listening'));
    }
  }

  private receive(message: Message): void {
    const data = this.pieces.receive(message);
    if (data) this.intake.take(data);
  }

  /** Tells whether the frame was a large one. */
  private tryToRead(data: Uint8Array): boolean {
    try {
      return this.read(data) >= FRAME_ENTRIES / 2;
    } catch (error) {
      log.warn(`Dropped a message from another process: ${oneLine(error)}`);
      return false;
    }
  }

  /** Gives the number of its entries. */
  private read(data: Uint8Array): number {
    const [sender, firstCallId, calls, replies] = decodeFrame(data);
    let entries = 0;
    for (const [firstId, outcome, ...bodies] of replies) {
      bodies.forEach((body, index) => this.settle(firstId + index, outcome, body));
      entries += bodies.length;
    }
    if (calls.length > 0) entries += this.services.receive(this.addressOf(sender), firstCallId, calls, data.length);
    return entries;
  }

  /** The same text again is looked up and checked more quickly than an equal one. */
  private addressOf(sender: string): string {
    if (sender !== this.lastSender.id) this.lastSender = { id: sender, address: this.subjects.node(sender) };
    return this.lastSender.address;
  }

  private settle(callId: number, outcome: Outcome, body: unknown): void {
    const call = this.awaited.get(callId);
    if (call) this.lookout.noteAnswer(call.address);
    if (outcome === Outcome.Result) call?.succeed(body);
    else call?.fail(outcome === Outcome.Declined ? new Declined(String(body)) : this.errorIn(body));
  }

  /** A process with higher limits can send an error that this one refuses. That must not cost the rest of the frame. */
  private errorIn(body: unknown): unknown {
    try {
      return this.errors.revive(body);
    } catch (refusal) {
      return refusal;
    }
  }
}
