import { partitionOf } from '../map/partitioning';
import type { Member } from '../membership/member';
import { Partition, type PartitionHost } from './partition';

/** The partitions that this silo holds. */
export class Ownership {
  /** Counts releases, so that a map read before one is never taken for a gift. */
  releases = 0;
  private readonly types = new Map<string, { host: PartitionHost; held: (Partition | undefined)[] }>();

  get hostedTypes(): string[] {
    return [...this.types.keys()];
  }

  get partitions(): Partition[] {
    return [...this.types.values()].flatMap(({ held }) => held.filter((partition) => partition !== undefined));
  }

  host(type: string, host: PartitionHost): void {
    this.types.set(type, { host, held: [] });
  }

  partitionFor(type: string, key: string): Partition | undefined {
    return this.types.get(type)?.held[partitionOf(key)];
  }

  partitionAt(type: string, index: number): Partition | undefined {
    return this.types.get(type)?.held[index];
  }

  acquire(type: string, index: number, member: Member): Partition {
    const { host, held } = this.types.get(type)!;
    return (held[index] = new Partition(type, index, member, host));
  }

  forget(partition: Partition): void {
    const { held } = this.types.get(partition.type)!;
    if (held[partition.index] === partition) held[partition.index] = undefined;
    this.releases++;
  }

  abandonAll(): void {
    const { partitions } = this;
    for (const partition of partitions) {
      partition.state = 'gone';
      this.forget(partition);
    }
    for (const partition of partitions) partition.host.abandon(partition);
  }
}
