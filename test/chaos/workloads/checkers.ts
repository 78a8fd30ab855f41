import type { Outcome } from './workload';

export interface Sent {
  readonly item: string;
  readonly outcome: Outcome;
}

/** An operation on a list that was answered: an append with the length that it made, or a read with what it saw. */
export interface Observation {
  readonly began: number;
  readonly ended: number;
  readonly length: number;
  readonly appended?: string;
  readonly seen?: readonly string[];
}

/** What was acknowledged is there once, what was refused is not, and nothing else is. */
export function checkPresence(sent: readonly Sent[], list: readonly string[]): string[] {
  const outcomes = new Map(sent.map(({ item, outcome }) => [item, outcome]));
  const present = new Set(list);
  return [
    ...list.filter((item, index) => list.indexOf(item) !== index).map((item) => `doubled: ${item}`),
    ...list
      .filter((item) => (outcomes.get(item) ?? 'refused') === 'refused')
      .map((item) => `refused but there: ${item}`),
    ...sent
      .filter(({ item, outcome }) => outcome === 'acknowledged' && !present.has(item))
      .map(({ item }) => `lost: ${item}`),
  ];
}

/** Items that were acknowledged stand in the order in which they were sent. */
export function checkOrder(sent: readonly Sent[], list: readonly string[]): string[] {
  const items = sent
    .filter(({ item, outcome }) => outcome === 'acknowledged' && list.includes(item))
    .map(({ item }) => item);
  return items
    .filter((item, n) => n > 0 && list.indexOf(item) < list.indexOf(items[n - 1]!))
    .map((item) => `out of order: ${item}`);
}

/** Every answer fits the final list, and none is older than one that had been given before it was asked for. */
export function checkLinearizable(observations: readonly Observation[], list: readonly string[]): string[] {
  return observations.flatMap(({ began, length, appended, seen }) => {
    const known = Math.max(0, ...observations.filter(({ ended }) => ended < began).map((earlier) => earlier.length));
    if (appended !== undefined && list[length - 1] !== appended)
      return `misplaced: ${appended} was told position ${length}`;
    if (seen?.some((item, index) => list[index] !== item))
      return `undone: a read of ${length} items is no start of the list`;
    return length - Number(appended !== undefined) < known
      ? `stale: length ${length} after ${known} had been seen`
      : [];
  });
}
