import { type DurableClient, type InstanceStatus, isGranaryError } from 'nestjs-granary';
import { onceSettled, type Outcome, reliably } from './workload';

/** Waits for an orchestrator's instances to complete, and holds them against what their starts were told. */
export async function settledInstances(
  client: DurableClient,
  name: string,
  starts: ReadonlyMap<string, Outcome>,
): Promise<{ instances: InstanceStatus[]; faults: string[] }> {
  await onceSettled(async () => {
    const { items } = await client.listInstances({ name, runtimeStatus: ['Pending', 'Running'] }, { top: 1 });
    return items.map(({ instanceId }) => instanceId);
  });
  const instances = await reliably(() => client.getStatusBy({ name }));
  const ids = new Set(instances.map(({ instanceId }) => instanceId));
  const faults = [
    ...instances
      .filter(({ runtimeStatus }) => runtimeStatus !== 'Completed')
      .map((status) => `not completed: ${JSON.stringify(status)}`),
    ...[...starts].filter(([id, outcome]) => outcome === 'acknowledged' && !ids.has(id)).map(([id]) => `lost: ${id}`),
    ...[...starts]
      .filter(([id, outcome]) => outcome === 'refused' && ids.has(id))
      .map(([id]) => `refused but there: ${id}`),
  ];
  return { instances, faults };
}

/** For an event that is sent until it is acknowledged. */
export function unlessFinished(error: unknown): void {
  if (!isGranaryError(error, 'GRANARY_INSTANCE_FINISHED')) throw error;
}
