import { Peers, type RemoteService, type TypeDeclaration } from '@granary/cluster';
import { Chore, Declined, Precedence } from '@granary/core';
import type { IncomingCall } from '@granary/transport';
import { receiveCall, typeOfCall, type WireCall } from '../calls/wire';
import type { GrainRuntime } from '../grain-runtime';
import { declarationOf, type GrainType } from '../grain-type';
import { WorkerHost } from './worker-host';

const DECLARE_INTERVAL_MS = 3000;

/** All the stateless workers of this process. */
export class Workers {
  readonly hosts = new Map<string, WorkerHost>();
  private readonly peers: Peers;
  private readonly declare: RemoteService<TypeDeclaration[], void>;
  // Without a database of its own, a process may be up before any silo that could record its types.
  private readonly declarations = new Chore('Declaring workers', DECLARE_INTERVAL_MS, () => this.declareMissing());

  constructor(
    private readonly runtime: GrainRuntime,
    definitions: GrainType[],
  ) {
    const { hub } = runtime;
    this.peers = new Peers(hub, 'workers');
    for (const definition of definitions)
      this.hosts.set(definition.name, new WorkerHost(runtime, definition, this.peers));
    this.declare = hub.siloService(
      'declare',
      (silo) => (types) => silo.declare(types, silo.liveMember),
      Precedence.Upkeep,
    );
    hub.messenger.services.offer(
      'offer',
      (wire: WireCall, incoming) => this.takeIfRoom(wire, incoming),
      () => Precedence.Upkeep,
    );
  }

  async start(): Promise<void> {
    if (this.hosts.size === 0) return;
    await this.declareMissing();
    for (const host of this.hosts.values()) host.start();
    this.peers.start(new Map([...this.hosts].map(([type, host]) => [type, host.definition.maxLocalWorkers])));
    this.declarations.start();
    this.runtime.hub.directory.onChange(() => this.declarations.runSoon());
  }

  async drain(deadline: number): Promise<void> {
    if (this.hosts.size === 0) return;
    void this.declarations.stop();
    await this.peers.stop();
    await Promise.all([...this.hosts.values()].map((host) => host.drain(deadline)));
  }

  private takeIfRoom(wire: WireCall, incoming: IncomingCall): void {
    const host = this.hosts.get(typeOfCall(incoming));
    if (!host?.hasRoomFor(wire[0])) throw new Declined('the pool is full');
    receiveCall(this.runtime.hub, host.definition, wire, incoming).submitTo({ accept: (call) => host.keep(call) });
  }

  private async declareMissing(): Promise<void> {
    const { map } = this.runtime.hub.directory;
    const missing = [...this.hosts.values()]
      .map(({ definition }) => declarationOf(definition))
      .filter(({ type }) => map.typeNamed(type)?.kind !== 'worker');
    if (missing.length > 0 && map.data.members.length > 0)
      await this.declare(missing, () => 'declaring stateless workers');
  }
}
