import { List } from '../app';
import { type Clients, onceSettled, type Outcome, outcomeOf, reliably, type Workload } from './workload';

/** One-shot reminders, each on a grain of its own that notes the time of its ticks. */
export function reminders({ grains, reminders, random }: Clients): Workload {
  const registered: { key: string; dueAt: number; outcome: Outcome }[] = [];
  let count = 0;

  async function faultsOf({ key, dueAt, outcome }: (typeof registered)[number]): Promise<string[]> {
    const ticks = (await reliably(() => grains.get(List, key).read())).map(Number);
    if (ticks.length === 0) return outcome === 'acknowledged' ? [`lost: ${key}`] : [];
    if (outcome === 'refused') return [`refused but there: ${key}`];
    return ticks.length > 1
      ? [`doubled: ${key}`]
      : ticks[0]! < dueAt
        ? [`early: ${key} by ${dueAt - ticks[0]!} ms`]
        : [];
  }

  return {
    callers: 4,
    pauseMs: 200,

    async operate() {
      const key = `reminded-${count++}`;
      const dueAt = Date.now() + random.between(0, 4000);
      const outcome = await outcomeOf(reminders.register({ type: List, key, name: 'once', dueTime: new Date(dueAt) }));
      registered.push({ key, dueAt, outcome });
      return outcome;
    },

    async check() {
      const stuck = await onceSettled(async () =>
        (await reminders.list({ limit: 5 })).map((reminder) => `stuck: ${JSON.stringify(reminder)}`),
      );
      return [...stuck, ...(await Promise.all(registered.map(faultsOf))).flat()];
    },
  };
}
