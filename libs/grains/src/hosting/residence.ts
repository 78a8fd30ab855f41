import type { Partition } from '@granary/cluster';
import { lastReading, type TypeStatistics } from '@granary/core';
import { Activation } from '../activation/activation';
import type { Home } from '../activation/home';
import type { ChainLink, Turn } from '../activation/turn';
import type { GrainRuntime } from '../grain-runtime';
import type { GrainType } from '../grain-type';

/** The activations of one partition: at most one for each key. */
export class Residence implements Home {
  readonly activations = new Map<string, Activation>();
  readonly statistics: TypeStatistics;
  /** When an activation last left it, or else when it was made. */
  private vacatedAt = lastReading.at;

  constructor(
    readonly runtime: GrainRuntime,
    readonly definition: GrainType,
    readonly partition: Partition,
  ) {
    this.statistics = runtime.hub.statistics.ofType(definition.name);
  }

  submit(key: string, turn: Turn): void {
    let activation = this.activations.get(key);
    if (!activation) {
      const objection = this.objectionTo(turn, false);
      if (objection) return turn.decline(objection);
      this.activations.set(key, (activation = new Activation(this, key, this.vacatedAt)));
      activation.activate(turn);
    }
    activation.submit(turn);
  }

  objectionTo({ chain, isOwn, isFromInbox }: Turn, hasWaited: boolean): string | undefined {
    const { state, member, isKept } = this.partition;
    if (!member.isLive) return 'its silo has no lease, as it cannot reach the database or NATS';
    // With no other silo to go to, the calls that were accepted must finish here.
    if (isKept && hasWaited && !isFromInbox) return undefined;
    if (state === 'open') return isKept && !isOwn && chain.length === 0 ? 'its silo is stopping' : undefined;
    // A turn that a handover is waiting for must get the answers to its own calls.
    return state === 'closing' && chain.some((link) => this.isAwaited(link))
      ? undefined
      : 'it is moving to another silo';
  }

  onGone({ key }: Activation, stillWaiting: Turn[]): void {
    this.activations.delete(key);
    this.vacatedAt = lastReading.at;
    for (const turn of stillWaiting) if (!turn.isAbandoned) this.submit(key, turn);
  }

  private isAwaited({ type, key }: ChainLink): boolean {
    return this.runtime.hub.silo?.ownership.partitionFor(type, key)?.state === 'closing';
  }
}
