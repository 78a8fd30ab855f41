import type { MemberStatus } from '@granary/store';
import type { Subjects } from '@granary/transport';
import { partitionOf } from './partitioning';

/** Workers have no partitions. Services are Granary's own partitioned types. */
export type TypeKind = 'grain' | 'worker' | 'service';

export interface TypeDeclaration {
  readonly type: string;
  readonly kind: TypeKind;
  readonly methods: readonly string[];
}

export interface TypeEntry extends TypeDeclaration {
  /** A member's id for each partition. */
  readonly owners: readonly string[];
}

export interface MemberEntry {
  readonly id: string;
  readonly node: string;
  readonly status: MemberStatus;
  readonly hosts: readonly string[];
}

export interface MapData {
  /** Equal for maps that are equal. */
  readonly fingerprint: string;
  readonly types: readonly TypeEntry[];
  readonly members: readonly MemberEntry[];
}

export const EMPTY_MAP: MapData = { fingerprint: '', types: [], members: [] };

/** The types of a hub and the owners of their partitions, at one moment. */
export class HubMap {
  private readonly types: Map<string, TypeEntry>;
  private readonly addresses: Map<string, string>;
  /** By type and partition. */
  private readonly ownerAddresses: Map<string, (string | undefined)[]>;

  constructor(
    readonly data: MapData,
    subjects: Subjects,
  ) {
    this.types = new Map(data.types.map((entry) => [entry.type, entry]));
    this.addresses = new Map(data.members.map(({ id, node }) => [id, subjects.node(node)]));
    this.ownerAddresses = new Map(
      data.types.map(({ type, owners }) => [type, owners.map((owner) => this.addresses.get(owner))]),
    );
  }

  typeNamed(type: string): TypeEntry | undefined {
    return this.types.get(type);
  }

  addressOfOwner(type: string, key: string): string | undefined {
    return this.ownerAddresses.get(type)?.[partitionOf(key)];
  }

  hasMember(id: string): boolean {
    return this.addresses.has(id);
  }

  hasNode(node: string): boolean {
    return this.data.members.some((member) => member.node === node);
  }

  /** The members that may be given partitions of the type. */
  candidatesFor(type: string): string[] {
    return this.data.members
      .filter(({ status, hosts }) => status === 'active' && hosts.includes(type))
      .map(({ id }) => id);
  }
}
