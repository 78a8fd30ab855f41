import { type GrainId, isOutage, log, messageOf, oneLine, quote } from '@granary/core';
import { type Letter, LOCK, replyTo } from '@granary/grains';
import { isFinished } from '@granary/store';
import { orchestratorOfType, typeOfOrchestrator } from '../api/names';
import type { DurableRuntime } from '../durable-runtime';
import {
  type ChildStep,
  describeStep,
  type EntityStep,
  type EventOf,
  type HistoryEvent,
  type SendStep,
  type Step,
} from '../replay/events';
import type { OpenStep } from '../replay/ledger';
import type { Episode } from './episode';
import { parentOf } from './instance-rows';
import { letterTo, type Parent, unlocking } from './messages';

const SENT_KINDS = new Set<Step['kind']>(['child', 'entity', 'signal', 'lock', 'unlock', 'event']);

/** Writes the letters that an episode's steps and its end call for. They commit with the episode. */
export class Courier {
  private readonly self: GrainId;
  /** The children that this episode starts, by id. */
  private started?: Map<string, GrainId>;

  constructor(
    private readonly runtime: DurableRuntime,
    private readonly episode: Episode,
  ) {
    this.self = { type: episode.row.type, key: episode.row.id };
  }

  /** Most episodes only call activities, which need no letter. */
  get hasSteps(): boolean {
    return this.episode.events.some((event) => asksForStep(event) && this.stepToSend(event));
  }

  /** A step that has nowhere to go fails, which can lead to further steps. */
  async sendSteps(): Promise<void> {
    const { events, run, letters } = this.episode;
    for (const event of events) {
      if (!asksForStep(event)) continue;
      const step = this.stepToSend(event);
      if (!step) continue;
      const open = run.ledger.open.get(event.id);
      try {
        const letter = await this.letterFor(step, open);
        if (letter) letters.push(letter);
      } catch (error) {
        // Trouble with the servers must never become the failure of a step.
        if (!open || isOutage(error)) throw error;
        // The failure would go unseen if the instance has ended, or need not wait for this child.
        if (this.episode.ending || (step.kind === 'child' && step.detached))
          log.error(`The instance ${quote(this.self.key)} could not start ${describeStep(step)}: ${oneLine(error)}`);
        this.episode.fail(open.token, { error: this.runtime.hub.errors.encode(error), isFinal: true });
      }
    }
  }

  /** Lets go of children and locks, and answers the parent. */
  sendEnd(): void {
    const { run, letters, ending, row, isDisowned } = this.episode;
    for (const { step, token } of run.ledger.open.values()) {
      if (step.kind !== 'child' || step.detached) continue;
      // Nobody would ever take a letter to an orchestrator that the hub does not know.
      const type = this.runtime.catalog.knownTypeOf(step);
      const order = { kind: 'terminate', reason: 'Its parent has ended.', parentToken: token } as const;
      if (type) letters.push(letterTo({ type, key: step.instanceId }, order));
    }
    for (const { step } of run.ledger.locks.values()) letters.push(unlocking(step));
    const parent = parentOf(row);
    if (!parent || isDisowned || !ending || ending.status === 'ContinuedAsNew') return;
    letters.push(replyTo(parent, ending.status === 'Completed' ? { value: ending.output } : { error: ending.output }));
  }

  private stepToSend(event: EventOf<'Scheduled' | 'Retried'>): Step | undefined {
    const step = event.type === 'Scheduled' ? event.step : this.episode.run.ledger.open.get(event.id)?.step;
    return step && SENT_KINDS.has(step.kind) ? step : undefined;
  }

  private async letterFor(step: Step, open: OpenStep | undefined): Promise<Letter | undefined> {
    const { signals } = this.runtime.grains;
    const sender: Parent | undefined = open && { ...this.self, token: open.token };
    switch (step.kind) {
      case 'child':
        step.version = orchestratorOfType(await this.runtime.catalog.typeOf(step)).version;
        (this.started ??= new Map()).set(step.instanceId, addressOf(step));
        return letterTo(addressOf(step), {
          kind: 'start',
          input: step.input,
          parent: sender!,
          isRewound: open!.isRewound,
        });
      case 'entity':
        await signals.requireDeliverable({ type: step.type, method: step.name });
        return { ...toGrain(step), envelope: { replyTo: sender, holder: step.holder } };
      case 'signal':
        return this.signal(step);
      case 'lock':
        if (!sender) return undefined;
        await signals.requireGrain(step.type);
        return { ...unlocking(step), method: LOCK, envelope: { replyTo: sender, holder: step.holder } };
      case 'unlock':
        return unlocking(step);
      case 'event':
        return this.event(step);
      default:
        return undefined;
    }
  }

  /** Nobody waits for a signal, so one that cannot be delivered is kept among the failed ones. */
  private async signal(step: EntityStep): Promise<Letter> {
    const { holder, deliverAt } = step;
    const letter = {
      ...toGrain(step),
      envelope: holder ? { holder } : undefined,
      due: deliverAt ? { at: deliverAt } : undefined,
    };
    try {
      await this.runtime.grains.signals.requireDeliverable(letter);
      return letter;
    } catch (error) {
      if (isOutage(error)) throw error;
      log.error(`A signal from the instance ${quote(this.self.key)} failed, and is kept: ${oneLine(error)}`);
      return { ...letter, error: messageOf(error) };
    }
  }

  private async event({ instanceId, name, input: value }: SendStep): Promise<Letter | undefined> {
    const message = { kind: 'event', name, value } as const;
    if (instanceId === this.self.key) return letterTo(this.self, { ...message, birth: this.episode.row.birth });
    // A child that has just been started is still a letter, and this one follows it.
    const child = this.started?.get(instanceId);
    if (child) return letterTo(child, message);
    const row = await this.runtime.store!.find({ id: instanceId });
    if (row && !isFinished(row)) return letterTo({ type: row.type, key: instanceId }, { ...message, birth: row.birth });
    // The child of an earlier episode may still be a letter too.
    for (const { step } of this.episode.run.ledger.open.values()) {
      if (step.kind === 'child' && step.instanceId === instanceId) return letterTo(addressOf(step), message);
    }
    log.warn(
      `The instance ${quote(this.self.key)} sent the event ${quote(name)} to ${quote(instanceId)}, which is not live.`,
    );
    return undefined;
  }
}

function asksForStep(event: HistoryEvent): event is EventOf<'Scheduled' | 'Retried'> {
  return event.type === 'Scheduled' || event.type === 'Retried';
}

function addressOf(child: ChildStep): GrainId {
  return { type: typeOfOrchestrator(child), key: child.instanceId };
}

function toGrain({ type, key, name, input }: EntityStep): Letter {
  return { type, key, method: name, encodedArgs: input };
}
