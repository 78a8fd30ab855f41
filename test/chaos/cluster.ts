import {
  createDatabase,
  freePort,
  LOOPBACK,
  type MysqlServer,
  type NatsServer,
  startMysql,
  startNats,
} from '../../tools/servers';
import { FaultProxy } from '../support/fault-proxy';
import { SiloProcess } from '../support/silo-process';
import type { Sabotage } from './sabotage';

export const HUB = 'chaos';
/** Shorter than the default, so that more faults fit into a minute. */
export const LEASE_MS = 2000;

const NATS_NODES = 3;
const BOOT_ATTEMPTS = 20;

/** A place for one silo, with links of its own to the database and to each NATS node. */
export class Seat {
  silo?: SiloProcess;
  /** A fault is being done to it. */
  isTaken = false;

  constructor(
    readonly toDatabase: FaultProxy,
    readonly toNats: FaultProxy[],
    private readonly cluster: Cluster,
  ) {}

  /** A boot fails while a server is down, so it is repeated, as a supervisor would. */
  async boot(attemptsLeft = BOOT_ATTEMPTS): Promise<void> {
    const { toDatabase, toNats, cluster } = this;
    const options = { hub: HUB, nats: toNats.map(({ url }) => url), database: toDatabase.url, lease: LEASE_MS };
    const silo = (this.silo = new SiloProcess('chaos-silo', options, { SABOTAGE: cluster.sabotage }));
    cluster.silos.push(silo);
    try {
      await silo.ready();
    } catch (error) {
      await this.vacate('kill');
      if (attemptsLeft === 0 || !silo.output.includes('GRANARY_UNAVAILABLE')) throw error;
      return this.boot(attemptsLeft - 1);
    }
    void silo.exited.then(
      () => this.silo === silo && cluster.mishaps.push(`A silo crashed:\n${silo.output.slice(-3000)}`),
    );
  }

  async vacate(how: 'kill' | 'stop'): Promise<void> {
    const { silo } = this;
    this.silo = undefined;
    const exit = how === 'stop' ? await silo?.stop() : 0;
    if (exit) this.cluster.mishaps.push(`A graceful stop ended with ${exit}:\n${silo!.output.slice(-3000)}`);
    await silo?.kill();
  }
}

/** Real servers and silos on loopback. */
export class Cluster {
  readonly seats: Seat[] = [];
  /** Every silo that there has been. */
  readonly silos: SiloProcess[] = [];
  readonly mishaps: string[] = [];

  private constructor(
    readonly nats: NatsServer[],
    readonly mysql: MysqlServer,
    private readonly databaseUrl: string,
    readonly sabotage: Sabotage | undefined,
  ) {}

  static async start(siloCount: number, mysqld?: string, sabotage?: Sabotage): Promise<Cluster> {
    const [nats, mysql] = await Promise.all([startNatsCluster(), startMysql({ program: mysqld })]);
    const cluster = new Cluster(nats, mysql, await createDatabase(mysql.adminUrl), sabotage);
    for (let n = 0; n < siloCount; n++) cluster.seats.push(await cluster.newSeat());
    await Promise.all(cluster.seats.map((seat) => seat.boot()));
    return cluster;
  }

  async newSeat(): Promise<Seat> {
    const [toDatabase, ...toNats] = await Promise.all(
      [this.databaseUrl, ...this.nats.map(({ url }) => url)].map((url) => new FaultProxy().open(url)),
    );
    return new Seat(toDatabase!, toNats, this);
  }

  async remove(seat: Seat, how: 'kill' | 'stop'): Promise<void> {
    await seat.vacate(how);
    for (const proxy of [seat.toDatabase, ...seat.toNats]) proxy.close();
  }

  async stop(): Promise<void> {
    await Promise.all(this.seats.map((seat) => this.remove(seat, 'kill')));
    await Promise.all([...this.nats, this.mysql].map((server) => server.stop()));
  }
}

async function startNatsCluster(): Promise<NatsServer[]> {
  const ports = await Promise.all(Array.from({ length: NATS_NODES }, () => freePort()));
  const routes = ports.map((port) => `"nats://${LOOPBACK}:${port}"`).join();
  // A client that learned the nodes' own addresses would go round its proxies.
  const config = (port: number): string =>
    `cluster { name: chaos, listen: "${LOOPBACK}:${port}", routes: [${routes}], no_advertise: true }`;
  return Promise.all(ports.map((port) => startNats({ config: config(port) })));
}
