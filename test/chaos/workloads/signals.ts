import { getOrCreate } from '@granary/core';
import { List } from '../app';
import { checkOrder, checkPresence, type Sent } from './checkers';
import { type Clients, onceSettled, outcomeOf, reliably, type Workload } from './workload';

const SIGNALS_PER_GENERATION = 1000;

/** Each caller signals a grain, which appends the item and signals it on to a second grain. */
export function signals({ grains }: Clients): Workload {
  const histories = new Map<string, Sent[]>();
  const read = (key: string) => reliably(() => grains.get(List, key).read());
  let count = 0;

  async function faultsOf([key, sent]: [string, Sent[]]): Promise<string[]> {
    const [first, second] = [await read(key), await read(`${key}-on`)];
    const forwarded = [...new Set(first)].map((item): Sent => ({ item, outcome: 'acknowledged' }));
    const faults = [
      checkPresence(sent, first),
      checkOrder(sent, first),
      checkPresence(forwarded, second),
      checkOrder(forwarded, second),
    ];
    return faults.flat().map((fault) => `${fault} (${key})`);
  }

  return {
    callers: 8,
    pauseMs: 60,

    async operate(caller) {
      const item = String(count++);
      const key = `signals-${Math.floor(count / SIGNALS_PER_GENERATION)}-${caller}`;
      const outcome = await outcomeOf(grains.signal(List, key).appendAndForward(item, `${key}-on`));
      getOrCreate(histories, key, () => []).push({ item, outcome });
      return outcome;
    },

    async check() {
      const findAll = async () => (await Promise.all([...histories].map(faultsOf))).flat();
      // Only what has not arrived can still come right.
      await onceSettled(async () => (await findAll()).filter((fault) => /^(lost|refused)/.test(fault)));
      return findAll();
    },
  };
}
