import { monotonicClock, settlesWithin } from '@granary/core';
import type { Partition, VacateReason } from './partition';

/**
 * Closes a partition and waits for it to empty. On success it is left in the given state; if it is still busy when
 * the patience ends, it opens again.
 */
export async function tryToVacate(
  partition: Partition,
  reason: VacateReason,
  patienceMs: number,
  stateWhenVacant: Partition['state'],
): Promise<boolean> {
  const { host, work } = partition;
  const deadline = monotonicClock.now() + patienceMs;
  partition.state = 'closing';
  // A deactivation hook may call a grain of this partition, and so bring it back.
  while (partition.state === 'closing') {
    if (host.isVacant(partition)) {
      partition.state = stateWhenVacant;
      return true;
    }
    const step = work.size > 0 ? work.empty() : host.vacate(partition, reason);
    const leftMs = deadline - monotonicClock.now();
    const isOnTime = (await settlesWithin(step, leftMs)) && leftMs > 0;
    if (!isOnTime && partition.state === 'closing') partition.state = 'open';
  }
  return false;
}
