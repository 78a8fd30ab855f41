import type { Hub, TypeEntry } from '@granary/cluster';
import { Declined, getOrCreate, monotonicClock } from '@granary/core';
import { type GrainLabel, unknownType } from '../grain-type';

const PROBE_TIMEOUT_MS = 500;
const PROBE_MEMORY_MS = 1000;

/** A subscriber to `>` turns the broker's "nobody" into silence. */
export type Presence = GrainLabel['kind'] | 'nobody' | 'silence';

/** Finds out what a type is that this process does not host. */
export class TypeFinder {
  private readonly probes = new Map<string, Promise<Presence>>();
  /** Workers that have answered without being in the map, as they do in a hub with no database. */
  private readonly foundWorkers = new Set<string>();

  constructor(private readonly hub: Hub) {}

  kindOf(type: string): GrainLabel['kind'] | undefined {
    const kind = this.hub.directory.map.typeNamed(type)?.kind;
    if (kind === 'grain' || kind === 'worker') return kind;
    return this.foundWorkers.has(type) ? 'worker' : undefined;
  }

  /** Asks the hub. Throws `Declined` if nobody can say. */
  async discover(type: string): Promise<GrainLabel['kind']> {
    const isFresh = await this.hub.directory.refresh();
    if (!this.kindOf(type) && (await this.probe(type)) === 'worker') this.foundWorkers.add(type);
    const kind = this.kindOf(type);
    if (kind) return kind;
    const { hub } = this.hub.settings;
    if (isFresh) throw unknownType(type, hub);
    throw new Declined(`no silo of the hub "${hub}" answers`);
  }

  /** The type's entry in the map, read again if this copy of it will not do. */
  async lookUp(type: string, willDo: (entry: TypeEntry) => boolean): Promise<TypeEntry | undefined> {
    const { directory } = this.hub;
    const known = directory.map.typeNamed(type);
    if (known && willDo(known)) return known;
    if (!(await directory.refresh())) throw new Declined('the map of the hub cannot be read');
    return directory.map.typeNamed(type);
  }

  /** Asks whether any process serves the type's public subjects. */
  probe(type: string): Promise<Presence> {
    return getOrCreate(this.probes, type, async () => {
      const { messenger } = this.hub;
      const deadline = monotonicClock.now() + PROBE_TIMEOUT_MS;
      const presence = await messenger.call(this.probeAddress(type), 'kind', `"${type}"`, deadline, String).then(
        (kind) => kind as Presence,
        (error: unknown): Presence => (error instanceof Declined ? 'nobody' : 'silence'),
      );
      if (presence === 'nobody' || presence === 'silence') this.probes.delete(type);
      else setTimeout(() => this.probes.delete(type), PROBE_MEMORY_MS).unref();
      return presence;
    });
  }

  probeAddress(type: string): string {
    return this.hub.subjects.internal(`probe.${type}`);
  }
}
