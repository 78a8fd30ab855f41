import { isTracing, type Span } from '@granary/core';
import { grainSpan } from '@granary/grains';
import type { ReminderKey, TickRow } from '@granary/store';
import { definitionOf } from './reminder-row';

/** Only the first try of the first tick joins the trace that registered the reminder, or that would never end. */
export function startTickSpan(reminder: ReminderKey, row: TickRow, kind: 'CONSUMER' | 'CLIENT'): Span | undefined {
  if (!isTracing()) return undefined;
  const { trace, firstTickAt } = definitionOf(row);
  const place = row.dueAt === firstTickAt ? { parent: trace } : { links: [trace] };
  return grainSpan('tick', reminder, undefined, { kind, ...place, attributes: { 'granary.name': reminder.name } });
}
