import { Account, OPENING_BALANCE, type Payment, Transfer } from '../app';
import { settledInstances } from './instances';
import { type Clients, type Outcome, outcomeOf, reliably, type Workload } from './workload';

const ACCOUNTS = Array.from({ length: 12 }, (_, n) => `account-${n}`);
const PATIENCE_MS = 3000;

/** Transfers under locks. Each balance must come out as the transfers that exist imply, and so the sum holds. */
export function transfers({ grains, client, random }: Clients): Workload {
  const starts = new Map<string, Outcome>();
  let count = 0;
  return {
    callers: 4,
    pauseMs: 100,

    async operate() {
      const instanceId = `transfer-${count++}`;
      const from = random.pick(ACCOUNTS);
      const input = {
        from,
        to: random.pick(ACCOUNTS.filter((account) => account !== from)),
        amount: random.between(1, 100),
      };
      const outcome = await outcomeOf(client.startNew(Transfer, { instanceId, input }));
      starts.set(instanceId, outcome);
      // It only keeps the callers from running far ahead. The check sees how each has ended.
      await client.waitForCompletion(instanceId, { timeout: PATIENCE_MS }).catch(() => undefined);
      return outcome;
    },

    async check() {
      const { instances, faults } = await settledInstances(client, 'transfer', starts);
      const payments = instances.map(({ input }) => input as Payment);
      for (const account of ACCOUNTS) {
        const change = ({ from, to, amount }: Payment) => (to === account ? amount : from === account ? -amount : 0);
        const expected = payments.reduce((balance, payment) => balance + change(payment), OPENING_BALANCE);
        // A lock that was never freed would keep this call waiting.
        const actual = await reliably(() => grains.get(Account, account).balance()).catch(String);
        if (actual !== expected) faults.push(`wrong balance: ${account} has ${actual}, not ${expected}`);
      }
      return faults;
    },
  };
}
