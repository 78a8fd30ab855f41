import type { Hub, HubMap } from '@granary/cluster';
import { Declined, GranaryError, groupBy } from '@granary/core';
import { type OrchestratorLabel, orchestratorOfType, typeOfOrchestrator } from './api/names';

const naturalOrder = new Intl.Collator('en', { numeric: true }).compare;

/** The orchestrators that the hub has ever hosted. */
export class Catalog {
  private readFrom?: HubMap;
  /** For each name, its types: the latest that a live silo hosts comes first. */
  private byName = new Map<string, string[]>();

  constructor(private readonly hub: Hub) {}

  /** From this process's copy of the map. */
  knownTypeOf(label: OrchestratorLabel): string | undefined {
    const types = this.typesNamed(label.name);
    return label.version === undefined ? types[0] : types.find((type) => type === typeOfOrchestrator(label));
  }

  /** Throws `Declined` while the map cannot be read. */
  async typeOf(label: OrchestratorLabel): Promise<string> {
    if (!this.knownTypeOf(label) && !(await this.hub.directory.refresh()))
      throw new Declined('no silo of the hub answers');
    const type = this.knownTypeOf(label);
    if (type) return type;
    const version =
      label.version === undefined ? '' : label.version ? ` in the version ${label.version}` : ' without a version';
    throw new GranaryError(
      'GRANARY_UNKNOWN_TYPE',
      `No silo of the hub "${this.hub.settings.hub}" has ever hosted the orchestrator "${label.name}"${version}. ` +
        "Check the name, and that its class is among a module's providers.",
    );
  }

  typesNamed(name: string): string[] {
    const { map } = this.hub.directory;
    if (map !== this.readFrom) {
      const isHosted = (type: string): number => Number(map.candidatesFor(type).length > 0);
      const types = map.data.types.map(({ type }) => type).filter(isOrchestratorType);
      types.sort((a, b) => isHosted(b) - isHosted(a) || naturalOrder(b, a));
      this.byName = groupBy(types, (type) => orchestratorOfType(type).name);
      this.readFrom = map;
    }
    return this.byName.get(name) ?? [];
  }
}

export function isOrchestratorType(type: string): boolean {
  return type.includes('@');
}
