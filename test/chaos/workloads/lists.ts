import { getOrCreate } from '@granary/core';
import { List } from '../app';
import { checkLinearizable, checkPresence, type Observation, type Sent } from './checkers';
import { type Clients, outcomeOf, reliably, type Workload } from './workload';

const LISTS_AT_A_TIME = 12;
const OPERATIONS_PER_GENERATION = 3000;

/** Callers append to and read a few lists at a time. */
export function lists({ grains, random, isBrief }: Clients): Workload {
  const histories = new Map<string, { sent: Sent[]; observations: Observation[] }>();
  let count = 0;
  return {
    callers: 24,
    pauseMs: 40,
    patienceMs: 200,

    async operate() {
      const item = String(count++);
      const key = `${isBrief ? 0 : Math.floor(count / OPERATIONS_PER_GENERATION)}-${random.between(0, LISTS_AT_A_TIME)}`;
      const { sent, observations } = getOrCreate(histories, key, () => ({ sent: [], observations: [] }));
      const list = grains.get(List, key);
      const began = performance.now();
      const observe = (what: Omit<Observation, 'began' | 'ended'>) =>
        observations.push({ ...what, began, ended: performance.now() });
      if (random.between(0, 3) === 0)
        return outcomeOf(list.read().then((seen) => observe({ seen, length: seen.length })));
      const outcome = await outcomeOf(list.append(item).then((length) => observe({ appended: item, length })));
      sent.push({ item, outcome });
      return outcome;
    },

    async check() {
      const checks = [...histories].map(async ([key, { sent, observations }]) => {
        const list = await reliably(() => grains.get(List, key).read());
        return [...checkPresence(sent, list), ...checkLinearizable(observations, list)].map(
          (fault) => `${fault} (list ${key})`,
        );
      });
      return (await Promise.all(checks)).flat();
    },
  };
}
