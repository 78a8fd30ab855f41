import { GranaryError, quote } from '@granary/core';
import { type Change, type InstanceRow, instances, loadValue, storeValue } from '@granary/store';
import type { DurableRuntime } from '../durable-runtime';
import { rewound } from '../replay/rewind';
import { HistoryLog, newRunId } from './instance-rows';

/** Changes that replace a failed instance by its rewound self. They fail as a duplicate if another has been quicker. */
export async function rewinding({ hub, store }: DurableRuntime, row: InstanceRow, reason: string): Promise<Change[]> {
  const history = await new HistoryLog(row.run).readAll(store!, hub.settings.limits);
  if (row.status !== 'Failed' || history.at(-1)?.type !== 'Finished') {
    throw new GranaryError(
      'GRANARY_NOT_REWINDABLE',
      `Only a failed instance can be rewound, and ${quote(row.id)} is ${row.status}.`,
    );
  }
  const now = Math.floor(hub.clock.now());
  const log = new HistoryLog(newRunId());
  const events = rewound(history, { reason, seed: log.run, at: now }, hub.errors);
  const changes = await store!.removal([row]);
  log.append(events, changes);
  // It shares no pieces with the old row, which a purge may be removing at this moment.
  const input = storeValue(await loadValue(row.input, store!.database), changes);
  changes.push(
    instances.insert({
      ...row,
      input,
      customStatus: null,
      output: null,
      run: log.run,
      status: 'Running',
      dueAt: now,
      updatedAt: now,
      eventCount: events.length,
    }),
  );
  return changes;
}
