import { type Hub, partitionOf, type RemoteService, type Silo } from '@granary/cluster';
import {
  Batcher,
  checked,
  digest,
  type Due,
  dueTimeSchema,
  type GrainId,
  GranaryError,
  instantOf,
  isGranaryError,
  parseKey,
} from '@granary/core';
import { type Change, inbox, isDuplicate, messageIds, storeValue } from '@granary/store';
import { z } from 'zod';
import type { Activation } from '../activation/activation';
import type { Effect } from '../activation/transaction';
import type { SignalOptions } from '../api/grains';
import { describeCall } from '../calls/call';
import { addressOf } from '../calls/public-calls';
import type { GrainRuntime } from '../grain-runtime';
import { RECEIVES_REMINDERS, unknownMethod, unknownType } from '../grain-type';

const DEDUPLICATION_WINDOW_MS = 10 * 60_000;
const BATCH_CHARACTERS = 1024 * 1024;
const SIGNAL_OVERHEAD_CHARACTERS = 500;

const optionsSchema = z.strictObject({ dueTime: dueTimeSchema.optional(), id: z.string().optional() });

/** Plain JSON. */
export interface Signal extends GrainId {
  readonly method: string;
  readonly encodedArgs: string;
  readonly due?: Due;
  readonly messageId?: string;
}

/** An encoded error, or null, for each signal. */
type Receipts = (string | null)[];

/** Puts signals into grains' inboxes. */
export class SignalSender {
  private readonly hub: Hub;
  private readonly store: RemoteService<Signal[], Receipts>;
  // One batch at a time keeps this process's signals in order, whichever silo stores them.
  private readonly batches = new Batcher((signals: Signal[]) => this.storeBatch(signals), BATCH_CHARACTERS);

  constructor(private readonly runtime: GrainRuntime) {
    this.hub = runtime.hub;
    this.store = this.hub.siloService('signals', (silo) => (signals) => this.storeHere(signals, silo));
  }

  start(): void {
    if (!this.hub.silo) return;
    this.hub.publicServer.serve('signal', 'signals', (request) => {
      const { type, key, method } = addressOf(request, 'signal');
      return this.send(
        this.prepare({ type, key }, method, request.arguments, { id: request.message.header('Nats-Msg-Id') }),
      );
    });
  }

  prepare({ type, key }: GrainId, method: string, args: unknown[], options: SignalOptions | undefined): Signal {
    const describe = (): string =>
      `the arguments of a signal to ${describeCall({ type, key }, method)} (nothing was stored)`;
    const signal = { type, key, method, encodedArgs: this.hub.values.encodeArguments(args, describe) };
    if (!options) return signal;
    const { dueTime, id } = checked(optionsSchema, options, 'GRANARY_INVALID_ARGUMENT', 'signal options');
    return {
      ...signal,
      due: dueTime,
      messageId: id === undefined ? id : digest([type, key, parseKey(id, 'The id of a signal')]),
    };
  }

  async send(signal: Signal): Promise<void> {
    const failure = (await this.batches.add(signal, signal.encodedArgs.length + SIGNAL_OVERHEAD_CHARACTERS)).get(
      signal,
    );
    if (failure) throw this.hub.errors.decode(failure);
  }

  /** Makes the signal part of the sender's running turn. */
  async stage(sender: Activation, signal: Signal): Promise<void> {
    const action = 'send a signal';
    if (signal.messageId) {
      throw new GranaryError(
        'GRANARY_INVALID_ARGUMENT',
        "A grain's signal commits with its turn, once, and takes no id.",
      );
    }
    sender.requireWriter(action);
    if (!this.isDeliverable(signal)) {
      await this.hub.persist(
        this.hub.callDeadline(),
        () => action,
        () => this.requireDeliverable(signal),
      );
    }
    sender.requireWriter(action).stage(this.toEffect(signal));
  }

  private async storeBatch(signals: Signal[]): Promise<Map<Signal, string | null>> {
    const receipts = await this.store(signals, () => 'storing a signal');
    return new Map(signals.map((signal, index) => [signal, receipts[index] ?? null]));
  }

  private async storeHere(signals: Signal[], silo: Silo): Promise<Receipts> {
    const { errors } = this.hub;
    // All are checked before any is written, so that the writes keep their order.
    const checks = await Promise.all(signals.map((signal) => this.check(signal)));
    const { pipeline } = silo.liveMember;
    return Promise.all(
      signals.map(async (signal, index) => {
        const check = checks[index]!;
        if (check !== 'new') return check === 'seen' ? null : errors.encode(check);
        const effect = this.toEffect(signal);
        try {
          await pipeline.commit(effect.changes);
          effect.afterCommit?.();
          return null;
        } catch (error) {
          return isDuplicate(error) ? null : errors.encode(error);
        }
      }),
    );
  }

  private async check(signal: Signal): Promise<'new' | 'seen' | GranaryError> {
    try {
      if (!this.isDeliverable(signal)) await this.requireDeliverable(signal);
      return signal.messageId && (await this.runtime.storage!.inbox.hasSeen(signal.messageId)) ? 'seen' : 'new';
    } catch (error) {
      if (isGranaryError(error)) return error;
      throw error;
    }
  }

  private isDeliverable({ type, method }: Signal): boolean {
    const entry = this.hub.directory.map.typeNamed(type);
    return entry?.kind === 'grain' && method !== RECEIVES_REMINDERS && entry.methods.includes(method);
  }

  private async requireDeliverable(signal: Signal): Promise<void> {
    const { type, method } = signal;
    const entry = await this.runtime.types.lookUp(type, () => this.isDeliverable(signal));
    if (!entry) throw unknownType(type, this.hub.settings.hub);
    if (entry.kind !== 'grain') {
      throw new GranaryError(
        'GRANARY_NOT_ALLOWED',
        `"${type}" is a stateless worker, which has no inbox. Call it instead.`,
      );
    }
    if (!this.isDeliverable(signal)) throw unknownMethod(type, method, entry.methods);
  }

  private toEffect({ type, key, method, encodedArgs, due, messageId }: Signal): Effect {
    const now = this.hub.clock.now();
    const wanted = due ? instantOf(due, now) : 0;
    const dueAt = wanted > now ? wanted : 0;
    const sentAt = Math.floor(now);
    const changes: Change[] = [];
    const args = storeValue(encodedArgs, changes);
    changes.push(inbox.insert({ type, key, part: partitionOf(key), dueAt, sentAt, method, args, error: null }));
    if (messageId) changes.push(messageIds.insert({ id: messageId, expiresAt: sentAt + DEDUPLICATION_WINDOW_MS }));
    return { changes, afterCommit: () => this.runtime.inbox!.wake({ type, key }, dueAt) };
  }
}
