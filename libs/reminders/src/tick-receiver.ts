import { Declined, describeGrain, GranaryError, type Receiver } from '@granary/core';
import type { GrainRuntime } from '@granary/grains';
import type { ReminderStore } from '@granary/store';
import type { DueReminder } from './due-reminder';
import { TickTurn } from './tick-turn';

/** The side of a tick that runs on the grain's owner. */
export class TickReceiver {
  private readonly ticking = new Set<string>();

  constructor(
    private readonly grains: GrainRuntime,
    private readonly store: ReminderStore,
  ) {}

  /** Gives the receiver the time at which the reminder is due next, if ever. */
  receive(reminder: DueReminder, receiver: Receiver<number | null>): void {
    const { id, type, key } = reminder;
    const host = this.grains.grainHosts.get(type);
    if (!host) throw new Declined('the silo that it reached does not host its type');
    if (!host.definition.receivesReminders) throw cannotReceive(type);
    if (this.ticking.has(id)) {
      throw new GranaryError('GRANARY_OVERLOADED', `${describeGrain({ type, key })} is still busy with the last tick.`);
    }
    const turn = new TickTurn(reminder, host.definition.reentrant, this.store, this.ticking, receiver);
    host.submit(key, turn);
  }
}

export function cannotReceive(type: string): GranaryError {
  return new GranaryError(
    'GRANARY_NOT_ALLOWED',
    `"${type}" cannot have reminders: its class has no receiveReminder().`,
  );
}
