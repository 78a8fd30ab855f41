import type { ActivityCallOptions, DurableClient } from 'nestjs-granary';
import { Call } from '../fixtures/calling';
import { eventually } from '../support/eventually';
import { failureOf } from '../support/script';

export function call(client: DurableClient, name: string, input?: unknown, options?: ActivityCallOptions) {
  return client.run(Call, { input: { name, input, ...options } });
}

export function startCall(client: DurableClient, name: string, input?: unknown, options?: ActivityCallOptions) {
  return client.startNew(Call, { input: { name, input, ...options } });
}

/** What the activity behind a failed instance threw. */
export async function causeOf(instance: Promise<unknown>): Promise<Error & { code?: string }> {
  return ((await failureOf(instance)).cause as Error).cause as Error;
}

export function untilWaiting(client: DurableClient, id: string, name: string | undefined): Promise<void> {
  return eventually(async () => {
    const { runtimeStatus, waitingForActivity } = await client.getStatus(id);
    expect([runtimeStatus, waitingForActivity]).toEqual(['Running', name]);
  });
}
