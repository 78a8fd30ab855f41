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
    workloads: ['rpc', 'counter', 'hot', 'chain', 'fanout'],
    rivals: ['nest', 'moleculer', 'restate', 'dbos-local', 'temporal-local'],
    start: async (rig) => (await import('./granary.js')).fromClient(rig),
  },
  'granary-worker': {
    title: 'the same, with the activities in a third process',
    workloads: ['chain', 'fanout'],
    rivals: ['restate', 'dbos-local', 'temporal-local'],
    start: async (rig) => (await import('./granary.js')).withWorker(rig),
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
    title: 'a Restate virtual object, or a service that keeps no result, through the HTTP ingress',
    workloads: ['counter', 'hot', 'chain', 'fanout'],
    start: async (rig, settings) => (await import('./restate.js')).overHttp(rig, settings, 'service'),
  },
  'restate-workflow': {
    title: 'a Restate workflow, which has an id and keeps its result',
    workloads: ['chain', 'fanout'],
    start: async (rig, settings) => (await import('./restate.js')).overHttp(rig, settings, 'workflow'),
  },
  dbos: {
    title: 'DBOS on PostgreSQL, through a queue',
    workloads: ['chain', 'fanout'],
    start: async (rig, settings) => (await import('./dbos.js')).throughQueue(rig, settings),
  },
  'dbos-local': {
    title: 'DBOS on PostgreSQL, in the process of the caller',
    workloads: ['chain', 'fanout'],
    start: async (rig) => (await import('./dbos.js')).inProcess(rig),
  },
  temporal: {
    title: "Temporal's development server",
    workloads: ['chain', 'fanout'],
    start: async (rig) => (await import('./temporal.js')).onDevServer(rig, 'regular'),
  },
  'temporal-local': {
    title: 'the same, with local activities',
    workloads: ['chain', 'fanout'],
    start: async (rig) => (await import('./temporal.js')).onDevServer(rig, 'local'),
  },
};
