import { counter, hot, type CounterDriver } from './counter';
import { rpc, type EchoDriver } from './rpc';

export type { CounterDriver } from './counter';
export type { EchoDriver, Payload } from './rpc';
export type { Settings } from './workload';

/** Everything that a workload can ask. A contender has the part that its workloads use. */
export type Driver = EchoDriver & CounterDriver;

export const WORKLOADS = {
  rpc: { run: rpc, title: 'echo over 1,000 keys' },
  counter: { run: counter, title: 'durable increment over 1,000 keys' },
  hot: { run: hot, title: 'durable increment of one key' },
};

export type WorkloadName = keyof typeof WORKLOADS;
