import { InFlight } from '@granary/core';
import type { Member } from '../membership/member';

export type VacateReason = 'moved' | 'shutdown';

/** One member's hold on one partition. A partition that comes back is another object. */
export class Partition {
  /** A closing partition finishes its work, and takes no more than that needs. */
  state: 'open' | 'closing' | 'gone' = 'open';
  /** The silo is stopping and no other can take the partition, so it serves only this process's own calls. */
  isKept = false;
  /** Running work, which a handover waits for. */
  readonly work = new InFlight();

  constructor(
    readonly type: string,
    readonly index: number,
    readonly member: Member,
    readonly host: PartitionHost,
  ) {}

  get isServing(): boolean {
    return this.state === 'open' && !this.isKept && this.member.isLive;
  }
}

/** What lives in the partitions of a type. */
export interface PartitionHost {
  /** This silo has been given partitions, and with them whatever is waiting in the database. */
  onAcquired(): void;
  /** Nothing of the partition is in memory, and all that it has written is durable. */
  isVacant(partition: Partition): boolean;
  /** Ends what is in the partition, in good order. */
  vacate(partition: Partition, reason: VacateReason): Promise<void>;
  /** Drops what is in the partition, at once. */
  abandon(partition: Partition): void;
}
