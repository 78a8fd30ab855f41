import { isDeepStrictEqual } from 'node:util';
import { Tree } from '../app';
import { settledInstances, unlessFinished } from './instances';
import { type Clients, type Outcome, outcomeOf, reliably, type Workload } from './workload';

/** Orchestrations with children, timers, activities and an event. */
export function orchestrations({ client }: Clients): Workload {
  const starts = new Map<string, Outcome>();
  const withoutEvent = new Set<string>();
  const raise = (id: string) => client.raiseEvent(id, 'word', `for ${id}`).catch(unlessFinished);
  let count = 0;
  return {
    callers: 4,
    pauseMs: 200,

    async operate() {
      const input = count++;
      const instanceId = `tree-${input}`;
      const outcome = await outcomeOf(client.startNew(Tree, { instanceId, input }));
      starts.set(instanceId, outcome);
      // An event that has been acknowledged is never sent again, so losing one leaves its instance stuck.
      if (outcome !== 'acknowledged' || (await outcomeOf(raise(instanceId))) !== 'acknowledged')
        withoutEvent.add(instanceId);
      return outcome;
    },

    async check() {
      const live = await reliably(() => client.getStatusBy({ name: 'tree', runtimeStatus: ['Pending', 'Running'] }));
      for (const { instanceId } of live) if (withoutEvent.has(instanceId)) await reliably(() => raise(instanceId));
      const { instances, faults } = await settledInstances(client, 'tree', starts);
      for (const { instanceId, input, output } of instances) {
        const n = input as number;
        if (!isDeepStrictEqual(output, [2 * n, 2 * n + 2, `for ${instanceId}`, 2 * n]))
          faults.push(`wrong output: ${instanceId}`);
      }
      const leaves = await reliably(() => client.getStatusBy({ name: 'leaf' }));
      return leaves.length === 2 * instances.length
        ? faults
        : [...faults, `${instances.length} trees have ${leaves.length} children`];
    },
  };
}
