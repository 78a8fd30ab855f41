import type { TickStatus } from './reminder-types';

export type DeactivationReason = 'idle' | 'requested' | 'memory' | 'moved' | 'shutdown';

export interface OnActivate {
  /** The first turn of an activation. If it throws, the calls that wait for it fail, and the next call tries again. */
  onActivate(): Promise<void> | void;
}

export interface OnDeactivate {
  /** The last turn of an activation. It does not run after a crash, a failed commit or a turn that timed out. */
  onDeactivate(reason: DeactivationReason): Promise<void> | void;
}

export interface Remindable<Payload = unknown> {
  /** A turn like any other. If it throws or does not commit, the tick comes again. */
  receiveReminder(name: string, tick: TickStatus<Payload>): Promise<void> | void;
}

export const LIFECYCLE_METHODS = ['onActivate', 'onDeactivate', 'receiveReminder'] as const;
