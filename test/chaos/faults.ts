import { setTimeout as sleep } from 'node:timers/promises';
import type { FaultProxy } from '../support/fault-proxy';
import { type Cluster, LEASE_MS, type Seat } from './cluster';

export interface Scene {
  readonly cluster: Cluster;
  /** A silo that no other fault is being done to. */
  readonly seat: Seat;
  /** From well within a lease to well beyond it. */
  readonly durationMs: number;
  /** A number for the fault's further choices. */
  readonly dice: number;
}

interface Fault {
  /** How often it is chosen. */
  readonly weight: number;
  /** Of the faults that name the same server, one runs at a time. */
  readonly server?: 'nats' | 'mysql';
  /** It is done only where it is asked for by name. */
  readonly isAimed?: boolean;
  /** Does the fault, and undoes it. */
  run(scene: Scene): Promise<void>;
}

export const DURATIONS_MS = [200, 2 * LEASE_MS] as const;

function onLinks(links: (seat: Seat) => FaultProxy[], harm: (proxy: FaultProxy, dice: number) => void): Fault {
  return {
    weight: 3,
    async run({ seat, durationMs, dice }) {
      for (const proxy of links(seat)) harm(proxy, dice);
      await sleep(durationMs);
      for (const proxy of links(seat)) proxy.mend();
    },
  };
}

const database = (seat: Seat): FaultProxy[] => [seat.toDatabase];
const nats = (seat: Seat): FaultProxy[] => seat.toNats;
const cut = (proxy: FaultProxy): void => proxy.cut();
const delay = (proxy: FaultProxy, dice: number): void => void (proxy.delayMs = 20 + (dice % 400));

export const FAULTS = {
  'kill a silo': {
    weight: 4,
    run: ({ seat, durationMs }) => seat.vacate('kill').then(() => sleep(durationMs / 4).then(() => seat.boot())),
  },
  'stop a silo': { weight: 2, run: ({ seat }) => seat.vacate('stop').then(() => seat.boot()) },
  'pause a silo': {
    weight: 4,
    async run({ seat, durationMs }) {
      seat.silo!.signal('SIGSTOP');
      await sleep(durationMs);
      seat.silo!.signal('SIGCONT');
    },
  },
  'add a silo': {
    weight: 2,
    async run({ cluster, durationMs, dice }) {
      const extra = await cluster.newSeat();
      await extra.boot();
      await sleep(durationMs);
      await cluster.remove(extra, dice % 2 ? 'stop' : 'kill');
    },
  },
  'skew a clock': { weight: 2, run: ({ seat }) => Promise.resolve(seat.silo!.signal('SIGUSR2')) },
  'cut a link to MySQL': onLinks(database, cut),
  'delay a link to MySQL': onLinks(database, delay),
  'stall the way to MySQL': onLinks(database, (proxy) => proxy.stall('client')),
  'stall the way from MySQL': onLinks(database, (proxy) => proxy.stall('server')),
  'cut the links to NATS': onLinks(nats, cut),
  'delay the links to NATS': onLinks(nats, delay),
  'stall the way to NATS': onLinks(nats, (proxy) => proxy.stall('client')),
  'stall the way from NATS': onLinks(nats, (proxy) => proxy.stall('server')),
  "drop a commit's reply": {
    weight: 4,
    async run({ seat, dice }) {
      const dropped = seat.toDatabase.intercept(';COMMIT').then(async ({ client, server, data }) => {
        client.destroy();
        // Half the time, the commit is still on its way when the silo comes to ask about it.
        await sleep(dice % 2 ? 0 : 300);
        server.end(data);
      });
      await Promise.race([dropped, sleep(LEASE_MS)]);
    },
  },
  'hold back a commit': {
    weight: 1,
    isAimed: true,
    async run({ seat: { toDatabase }, durationMs }) {
      const held = await Promise.race([toDatabase.intercept('INSERT INTO granary_states'), sleep(2 * LEASE_MS)]);
      if (!held) return;
      toDatabase.stall('client');
      await sleep(durationMs);
      held.server.write(held.data);
      toDatabase.mend();
      held.client.destroy();
    },
  },
  'restart a NATS node': {
    weight: 3,
    server: 'nats',
    async run({ cluster, durationMs, dice }) {
      const node = cluster.nats[dice % cluster.nats.length]!;
      if (dice % 2) await node.kill().then(() => sleep(durationMs));
      await node.restart();
    },
  },
  'restart MySQL': { weight: 1, server: 'mysql', run: ({ cluster }) => cluster.mysql.restart() },
  'kill MySQL': {
    weight: 1,
    server: 'mysql',
    run: ({ cluster: { mysql } }) => mysql.kill().then(() => mysql.restart()),
  },
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;

export const USUAL_FAULTS = (Object.keys(FAULTS) as FaultName[]).filter((name) => !faultNamed(name).isAimed);

export function faultNamed(name: FaultName): Fault {
  return FAULTS[name];
}
