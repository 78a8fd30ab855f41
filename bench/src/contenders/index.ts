import type { Rig } from '../rig';
import type { Driver, Settings, WorkloadName } from '../workloads';

export interface Contender {
  title: string;
  workloads: WorkloadName[];
  /** The peers that this way of using Granary is compared with, in the workloads that they share. */
  rivals?: string[];
  /** Starts its servers and hosts, and returns what its workloads call. A trial loads no other contender's code. */
  start(rig: Rig, settings: Settings): Promise<Partial<Driver>>;
}

export const CONTENDERS: Record<string, Contender> = {
  granary: {
    title: 'a Granary client calls a silo',
    workloads: ['rpc', 'counter', 'hot'],
    rivals: ['nest', 'moleculer', 'restate'],
    start: async (rig) => (await import('./granary.js')).fromClient(rig),
  },
  'granary-nats': {
    title: 'a plain NATS client calls a silo',
    workloads: ['rpc'],
    rivals: ['nest'],
    start: async (rig) => (await import('./granary.js')).fromPlainNats(rig),
  },
  'granary-proxy': {
    title: 'a stock ClientProxy calls a silo',
    workloads: ['rpc'],
    rivals: ['nest'],
    start: async (rig) => (await import('./granary.js')).fromClientProxy(rig),
  },
  'granary-local': {
    title: 'a stateless worker in the same process, with immutable values',
    workloads: ['rpc'],
    rivals: ['moleculer-local'],
    start: async () => (await import('./granary.js')).inProcess(),
  },
  nest: {
    title: "Nest's NATS transport: ClientProxy calls @MessagePattern",
    workloads: ['rpc'],
    start: async (rig) => (await import('./nest.js')).overNats(rig),
  },
  moleculer: {
    title: 'Moleculer over NATS',
    workloads: ['rpc'],
    start: async (rig) => (await import('./moleculer.js')).overNats(rig),
  },
  'moleculer-local': {
    title: 'Moleculer in one process',
    workloads: ['rpc'],
    start: async () => (await import('./moleculer.js')).inProcess(),
  },
  restate: {
    title: 'a Restate virtual object, through the HTTP ingress',
    workloads: ['counter', 'hot'],
    start: async (rig, settings) => (await import('./restate.js')).overHttp(rig, settings),
  },
};
