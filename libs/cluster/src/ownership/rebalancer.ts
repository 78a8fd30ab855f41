import { setTimeout as sleep } from 'node:timers/promises';
import { ignore, monotonicClock } from '@granary/core';
import type { Change, ClusterStore } from '@granary/store';
import type { HubMap } from '../map/hub-map';
import { planOwners } from '../map/partitioning';
import type { Member } from '../membership/member';
import type { Ownership } from './ownership';
import type { Partition, PartitionHost } from './partition';
import { tryToVacate } from './vacate';

const PATIENCE_MS = 500;
const PUT_OFF_MS = 3000;
// Long enough for callers that were declined to try again.
const BREATHER_MS = 150;
const LONGEST_DRAIN_PATIENCE_MS = 4000;

/** Moves this silo's share of the map toward the plan: takes what is free, and hands over what should be elsewhere. */
export class Rebalancer {
  private readonly handovers = new Map<Partition, Promise<void>>();
  private readonly putOffUntil = new WeakMap<Partition, number>();
  private plans = new Map<string, readonly string[]>();
  private plannedFrom?: HubMap;
  private isStopping = false;

  constructor(
    private readonly ownership: Ownership,
    private readonly store: ClusterStore,
    private readonly onMapChanged: () => void,
  ) {}

  /** The map must have been read after this silo's last release. Tells whether it has claimed anything. */
  async reconcile(map: HubMap, member: Member): Promise<boolean> {
    const claims: Change[] = [];
    const gainers = new Set<PartitionHost>();
    for (const [type, plan] of this.plansFor(map)) {
      map.typeNamed(type)?.owners.forEach((owner, part) => {
        if (owner !== member.id) {
          const isFree = !map.hasMember(owner);
          if (isFree && plan[part] === member.id)
            claims.push(this.store.movePartition({ type, part, owner }, member.id));
          return;
        }
        let partition = this.ownership.partitionAt(type, part);
        if (!partition) gainers.add((partition = this.ownership.acquire(type, part, member)).host);
        if (plan[part] !== member.id) this.begin(partition, (moving) => this.rebalance(moving));
      });
    }
    for (const host of gainers) host.onAcquired();
    if (claims.length > 0) await this.commit(member, claims);
    return claims.length > 0;
  }

  /**
   * Empties every partition by the deadline. One that no other silo can take stays, open to this process's own calls.
   */
  async drain(deadline: number): Promise<void> {
    this.isStopping = true;
    await Promise.all(
      this.ownership.partitions.map(async (partition) => {
        while (this.handovers.has(partition)) await this.handovers.get(partition);
        this.begin(partition, () => this.insist(partition, deadline));
        await this.handovers.get(partition);
      }),
    );
  }

  private plansFor(map: HubMap): Map<string, readonly string[]> {
    if (map === this.plannedFrom) return this.plans;
    const plan = (type: string): readonly string[] =>
      planOwners(map.typeNamed(type)?.owners ?? [], map.candidatesFor(type));
    this.plannedFrom = map;
    return (this.plans = new Map(this.ownership.hostedTypes.map((type) => [type, plan(type)])));
  }

  private begin(partition: Partition, handOver: (partition: Partition) => Promise<void>): void {
    if (partition.state !== 'open' || this.handovers.has(partition)) return;
    this.handovers.set(
      partition,
      handOver(partition).finally(() => this.handovers.delete(partition)),
    );
  }

  private async rebalance(partition: Partition): Promise<void> {
    if (monotonicClock.now() < (this.putOffUntil.get(partition) ?? 0)) return;
    if (await tryToVacate(partition, this.isStopping ? 'shutdown' : 'moved', PATIENCE_MS, 'gone'))
      await this.release(partition);
    // The jitter keeps two silos whose turns wait for each other from closing in step.
    else this.putOffUntil.set(partition, monotonicClock.now() + PUT_OFF_MS * (0.5 + Math.random()));
  }

  /** Opens between attempts, since what keeps it busy may be waiting for a call that it declines. */
  private async insist(partition: Partition, deadline: number): Promise<void> {
    for (let patienceMs = PATIENCE_MS; partition.state === 'open'; patienceMs *= 2) {
      const leftMs = deadline - monotonicClock.now();
      const hasHeir = this.heirOf(partition) !== partition.member.id;
      if (leftMs <= 0) {
        partition.state = 'gone';
        partition.host.abandon(partition);
        return this.release(partition);
      }
      partition.isKept = !hasHeir;
      const attemptMs = Math.min(patienceMs, LONGEST_DRAIN_PATIENCE_MS, leftMs);
      if (await tryToVacate(partition, 'shutdown', attemptMs, hasHeir ? 'gone' : 'open')) {
        return hasHeir ? this.release(partition) : undefined;
      }
      await sleep(BREATHER_MS);
    }
  }

  /** It goes through the owner's pipeline, so that no write of the owner's can land after it. */
  private async release(partition: Partition): Promise<void> {
    const { type, index: part, member } = partition;
    const move = this.store.movePartition({ type, part, owner: member.id }, this.heirOf(partition));
    // If it fails, the map still names this silo, which then acquires the partition anew.
    await this.commit(member, [move], () => this.ownership.forget(partition)).catch(ignore);
  }

  private heirOf({ type, index }: Partition): string {
    return this.plans.get(type)![index]!;
  }

  private async commit(member: Member, moves: Change[], onSettled: () => void = ignore): Promise<void> {
    await member.pipeline.commit([...moves, this.store.newMapVersion()]).finally(onSettled);
    this.onMapChanged();
  }
}
