import { log, monotonicClock } from '@granary/core';
import type { ClusterStore, Roster } from '@granary/store';
import type { Membership } from './membership';

/** Removes the members whose leases have run out. Tells whether there were any. */
export async function reap(
  roster: Roster,
  membership: Membership,
  store: ClusterStore,
  leaseMs: number,
): Promise<boolean> {
  // What kept this silo from its heartbeat has likely kept the others too. They get a lease to come back.
  const isSparing = monotonicClock.now() - membership.troubledAt < leaseMs;
  let hasReaped = false;
  for (const { id, status, expiresAt } of roster.members) {
    const isOverdue = status === 'dead' || (expiresAt < roster.now && !isSparing);
    if (!isOverdue || id === membership.member?.id || !(await store.removeMember(id, 'if-expired'))) continue;
    if (status !== 'dead') log.warn(`The lease of the silo ${id} has run out. Its work moves to the others.`);
    hasReaped = true;
  }
  return hasReaped;
}
