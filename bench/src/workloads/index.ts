import { counter, hot, type CounterDriver } from './counter';
import { chain, fanout, type FlowDriver } from './flows';
import { rpc, type EchoDriver } from './rpc';

export type { CounterDriver } from './counter';
export type { Chain, FlowDriver } from './flows';
export type { EchoDriver, Payload } from './rpc';
export type { Settings } from './workload';

/** Everything that a workload can ask. A contender has the part that its workloads use. */
export type Driver = EchoDriver & CounterDriver & FlowDriver;

export const WORKLOADS = {
  rpc: { run: rpc, title: 'echo over 1,000 keys' },
  counter: { run: counter, title: 'durable increment over 1,000 keys' },
  hot: { run: hot, title: 'durable increment of one key' },
  chain: { run: chain, title: 'workflow of activities in sequence, started with an id and awaited' },
  fanout: { run: fanout, title: 'workflow of activities side by side, always from one caller' },
};

export type WorkloadName = keyof typeof WORKLOADS;
