import {
  Declined,
  describeGrain,
  isPromiseLike,
  log,
  messageOf,
  oneLine,
  requireMemoryFor,
  type Span,
  type Trace,
  type TypeStatistics,
  type WorkMeter,
} from '@granary/core';
import { loadValue } from '@granary/store';
import type { DeactivationReason, OnActivate, OnDeactivate } from '../api/lifecycle';
import { grainSpan } from '../grain-span';
import type { StateDefinition } from '../grain-type';
import type { Activation } from './activation';
import { ActivationContext } from './activation-context';
import { requireAlive } from './permissions';
import { StateCell } from './state-cell';
import { Turn } from './turn';

// A grain without a state can still be locked.
const NO_STATE: StateDefinition = { initial: () => undefined };

/** Loads the state, constructs the instance and runs its hook. */
export class ActivateTurn extends Turn {
  readonly isAbandoned = false;
  private readonly cause?: Trace;

  constructor(
    private readonly activation: Activation,
    { chain, trace }: Turn,
  ) {
    super('onActivate', 'solo', chain);
    this.cause = trace;
  }

  meterIn(statistics: TypeStatistics): WorkMeter {
    return statistics.activation;
  }

  /** What an activation sets up serves all later callers too, so it is no part of the first one's trace. */
  override startSpan(activation: Activation): Span {
    return grainSpan('activate', activation, undefined, { links: [this.cause] });
  }

  override get runsGrainsCode(): boolean {
    return (this.activation.instance as Partial<OnActivate> | undefined)?.onActivate !== undefined;
  }

  /** It awaits only what it must, since a burst activates thousands of grains at a time. */
  async run(activation: Activation): Promise<void> {
    const { definition, transaction, runtime } = activation;
    if (transaction) {
      const { database, states } = runtime.storage!;
      let row, text;
      try {
        row = await states.find(activation);
        text = row?.value ? await loadValue(row.value, database) : undefined;
      } catch (error) {
        throw new Declined(messageOf(error));
      }
      requireMemoryFor(text ?? '');
      const state = definition.state ?? NO_STATE;
      transaction.state = new StateCell(activation, state, row?.value ?? undefined, text, row?.lockHolder ?? null);
    }
    requireAlive(activation, 'activate');
    const created = definition.create(new ActivationContext(activation), transaction?.state);
    // A worker has awaited nothing yet, and its hook must not run inside the call that it was made for.
    const instance: Partial<OnActivate> =
      transaction && !isPromiseLike(created) ? created : await Promise.resolve(created);
    activation.instance = instance;
    if (instance.onActivate) await instance.onActivate();
  }

  succeed(): void {}

  fail(error: unknown): void {
    const { activation } = this;
    if (activation.hasActivated) return;
    if (!(error instanceof Declined)) log.error(`${describeGrain(activation)} failed to activate: ${oneLine(error)}`);
    for (const waiting of activation.mailbox.takeAll()) waiting.fail(error);
    activation.drop(error);
  }
}

export class DeactivateTurn extends Turn {
  readonly isAbandoned = false;

  constructor(
    private readonly activation: Activation,
    private readonly reason: DeactivationReason,
  ) {
    super('onDeactivate', 'solo');
  }

  meterIn(statistics: TypeStatistics): WorkMeter {
    return statistics.deactivation;
  }

  override startSpan(activation: Activation): Span {
    return grainSpan('deactivate', activation, undefined, {});
  }

  run({ instance }: Activation): unknown {
    return (instance as Partial<OnDeactivate>).onDeactivate?.(this.reason);
  }

  succeed(): void {
    this.activation.retire();
  }

  fail(error: unknown): void {
    log.error(`${describeGrain(this.activation)}.onDeactivate failed: ${oneLine(error)}`);
    this.activation.retire();
  }
}
