import { Deferred, log, oneLine } from '@granary/core';
import { type Change, discardValue, inbox, type InboxRow, type InboxStore } from '@granary/store';
import type { Activation } from '../activation/activation';
import { Turn } from '../activation/turn';
import { describeCall } from '../calls/call';
import { methodOf } from '../grain-type';

/** The messages of one read of an inbox. Once one of them is held up, the rest must not overtake it. */
export class Delivery {
  isHalted = false;
  readonly turns: SignalTurn[] = [];

  halt(): void {
    if (this.isHalted) return;
    this.isHalted = true;
    for (const turn of this.turns) if (!turn.hasStarted) turn.done.resolve(false);
  }
}

/** Runs one message. Its commit removes the message, and so the message takes effect exactly once. */
export class SignalTurn extends Turn {
  /** Tells whether the message has left the inbox. */
  readonly done = new Deferred<boolean>();
  private thrown?: { error: unknown };
  private readOnly = false;

  constructor(
    private readonly message: InboxRow,
    private readonly encodedArgs: string,
    private readonly delivery: Delivery,
    private readonly store: InboxStore,
  ) {
    // A turn that overlapped it would commit half of its changes, with the message still there.
    super(message.method, 'solo');
  }

  get isAbandoned(): boolean {
    return this.delivery.isHalted;
  }

  override get mayWrite(): boolean {
    return !this.readOnly;
  }

  override get isFromInbox(): boolean {
    return true;
  }

  override get isOwn(): boolean {
    return false;
  }

  run({ definition, instance, runtime }: Activation): unknown {
    const method = methodOf(definition, this.name);
    this.readOnly = method.readOnly;
    return method.invoke(instance!, runtime.hub.values.decode(this.encodedArgs) as unknown[]);
  }

  override changesOnReturn(): Change[] {
    const changes = [inbox.delete(this.message)];
    discardValue(this.message.args, changes);
    return changes;
  }

  override changesOnThrow(error: unknown): Change[] {
    this.thrown = { error };
    return [this.store.setAside(this.message, oneLine(error))];
  }

  succeed(): void {
    this.done.resolve(true);
  }

  fail(error: unknown): void {
    const isSetAside = this.thrown !== undefined && this.thrown.error === error;
    if (isSetAside) {
      const { message } = this;
      log.error(
        `The signal ${message.id} to ${describeCall(message, this.name)} failed, and is kept: ${oneLine(error)}`,
      );
    } else this.delivery.halt();
    this.done.resolve(isSetAside);
  }
}
