import { setTimeout as sleep } from 'node:timers/promises';
import { type Grains, isGranaryError } from 'nestjs-granary';
import { Purse, type Whereabouts } from '../fixtures/cluster-grains';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import type { SiloProcess } from '../support/silo-process';
import { runSql } from '../support/sql';
import { afterTest, type TestHub } from '../support/test-hub';

const PACE_MS = 200;

export const SILO = 'cluster-silo';
export const KEYS = range(200).map((n) => `key${n}`);

export function locate(grains: Grains): Promise<Whereabouts[]> {
  return Promise.all(KEYS.map((key) => grains.get(Purse, key).where()));
}

export function balances(grains: Grains): Promise<number[]> {
  return Promise.all(KEYS.map((key) => grains.get(Purse, key).balance()));
}

export async function keysOn({ pid }: SiloProcess, grains: Grains): Promise<string[]> {
  const places = await locate(grains);
  return KEYS.filter((_, index) => places[index]!.pid === pid);
}

/** How many partitions of the type each member has, by its id. */
export async function sharesOf(hub: TestHub, type = 'purse'): Promise<Record<string, number>> {
  const rows = await runSql<{ id: Buffer; share: number }>(
    hub.databaseUrl,
    `SELECT m.id, COUNT(p.part) AS share FROM granary_members m
      LEFT JOIN granary_partitions p ON p.hub = m.hub AND p.owner = m.id AND p.type = ? WHERE m.hub = ? GROUP BY m.id`,
    [type, hub.name],
  );
  return Object.fromEntries(rows.map(({ id, share }) => [id.toString(), share]));
}

/** Waits until the members hold these numbers of the purses' partitions, smallest first. */
export function untilShares(hub: TestHub, shares: number[]): Promise<void> {
  return eventually(
    async () => expect(Object.values(await sharesOf(hub)).sort((a, b) => a - b)).toEqual(shares),
    30_000,
  );
}

export function untilHolding(silo: SiloProcess, key: string): Promise<void> {
  return eventually(() => expect(silo.output).toContain(`holding ${key};`));
}

/** Deposits 1 into each purse, again and again, and keeps count of what became of the calls. */
export class SteadyDeposits {
  readonly acknowledged = KEYS.map(() => 0);
  readonly unknown = KEYS.map(() => 0);
  readonly errors: unknown[] = [];
  private isStopping = false;
  private readonly loops: Promise<void>[];

  constructor(private readonly grains: Grains) {
    this.loops = KEYS.map((key, index) => this.run(key, index));
    afterTest(() => this.stop());
  }

  /** Waits until every purse has taken two more, of which one was sent after this call. */
  async progress(): Promise<void> {
    const before = [...this.acknowledged];
    await eventually(() => expect(KEYS.filter((_, n) => this.acknowledged[n]! < before[n]! + 2)).toEqual([]), 40_000);
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    await Promise.all(this.loops);
  }

  /** The purses that have lost an acknowledged deposit, or have more than can have run. */
  async miscounted(): Promise<string[]> {
    const surplus = (await balances(this.grains)).map((balance, n) => balance - this.acknowledged[n]!);
    return KEYS.filter((_, n) => surplus[n]! < 0 || surplus[n]! > this.unknown[n]!);
  }

  private async run(key: string, index: number): Promise<void> {
    while (!this.isStopping) {
      try {
        await this.grains.get(Purse, key).deposit(1);
        this.acknowledged[index]!++;
      } catch (error) {
        this.errors.push(error);
        if (isGranaryError(error, 'GRANARY_OUTCOME_UNKNOWN')) this.unknown[index]!++;
      }
      await sleep(PACE_MS * Math.random());
    }
  }
}
