import { setTimeout as sleep } from 'node:timers/promises';
import { settlesWithin } from '@granary/core';
import { NestFactory } from '@nestjs/core';
import { DurableClient, GranaryModule, Grains, Reminders } from 'nestjs-granary';
import { Cluster, HUB, LEASE_MS } from './cluster';
import { type FaultName, USUAL_FAULTS } from './faults';
import { Nemesis } from './nemesis';
import { Random } from './random';
import type { Sabotage } from './sabotage';
import { lists } from './workloads/lists';
import { orchestrations } from './workloads/orchestrations';
import { reminders } from './workloads/reminders';
import { signals } from './workloads/signals';
import { transfers } from './workloads/transfers';
import type { Outcome, Workload } from './workloads/workload';

const WORKLOADS = { lists, transfers, signals, orchestrations, reminders };
const SILOS = 3;
const PROGRESS_INTERVAL_MS = 10_000;
/** A run in which next to nothing got through would pass every checker. */
const FEWEST_SUCCESSES_PER_SECOND = 0.5;

type WorkloadName = keyof typeof WORKLOADS;
type Tally = Record<Outcome, number>;

export interface ChaosOptions {
  readonly seed: number;
  readonly seconds: number;
  /** The database's program. Default: the first that is found. */
  readonly mysqld?: string;
  readonly faults?: readonly FaultName[];
  readonly faultDurationMs?: number;
  readonly workloads?: readonly WorkloadName[];
  readonly sabotage?: Sabotage;
  readonly onProgress?: (progress: Progress) => void;
}

export interface Progress {
  readonly faults: readonly FaultName[];
  readonly tallies: ReadonlyMap<WorkloadName, Tally>;
}

export interface ChaosReport extends Progress {
  readonly database: string;
  /** Empty if every guarantee has held. */
  readonly violations: string[];
  readonly siloLogs: string[];
}

export async function runChaos(options: ChaosOptions): Promise<ChaosReport> {
  const cluster = await Cluster.start(SILOS, options.mysqld, options.sabotage);
  try {
    const report = await torment(cluster, options);
    const violations = [...cluster.mishaps, ...report.violations];
    return {
      ...report,
      violations,
      database: cluster.mysql.version,
      siloLogs: cluster.silos.map(({ output }) => output),
    };
  } finally {
    await cluster.stop();
  }
}

async function torment(cluster: Cluster, options: ChaosOptions): Promise<Progress & { violations: string[] }> {
  const { seed, seconds, faults = USUAL_FAULTS, workloads: names = Object.keys(WORKLOADS) as WorkloadName[] } = options;
  const module = GranaryModule.forRoot({
    hub: HUB,
    nats: cluster.nats.map(({ url }) => url),
    callTimeout: 2 * LEASE_MS,
    lease: LEASE_MS,
  });
  const app = await NestFactory.createApplicationContext(
    { module: class Driver {}, imports: [module] },
    { logger: false },
  );
  const clients = { grains: app.get(Grains), client: app.get(DurableClient), reminders: app.get(Reminders) };
  const nemesis = new Nemesis(cluster, new Random(seed), faults, options.faultDurationMs);
  const tallies = new Map(names.map((name) => [name, { acknowledged: 0, refused: 0, unknown: 0 }]));
  const progress = { faults: nemesis.done, tallies };
  const ticker = setInterval(() => options.onProgress?.(progress), PROGRESS_INTERVAL_MS);
  try {
    const faultsEnded = nemesis.runUntil(Date.now() + seconds * 1000);
    const verdicts = [...tallies].map(async ([name, tally]) => {
      const workload = WORKLOADS[name]({
        ...clients,
        random: new Random(`${seed} ${name}`),
        isBrief: options.sabotage !== undefined,
      });
      const found = [...(await operateUntil(faultsEnded, workload, tally)), ...(await workload.check())];
      if (tally.acknowledged < seconds * FEWEST_SUCCESSES_PER_SECOND)
        found.push(`only ${tally.acknowledged} successes`);
      return found.map((violation) => `${name}: ${violation}`);
    });
    return { ...progress, violations: (await Promise.all(verdicts)).flat() };
  } finally {
    clearInterval(ticker);
    await app.close();
  }
}

/** Gives the errors that no guarantee allows. */
async function operateUntil(end: Promise<void>, workload: Workload, tally: Tally): Promise<string[]> {
  const errors: string[] = [];
  const operations: Promise<unknown>[] = [];
  let hasEnded = false;
  void end.then(() => (hasEnded = true));
  const call = async (caller: number): Promise<void> => {
    for (; !hasEnded; await sleep(workload.pauseMs)) {
      const operation = workload.operate(caller).then(
        (outcome) => tally[outcome]++,
        (error: unknown) => errors.push(`unexpected error: ${String(error)}`),
      );
      operations.push(operation);
      await (workload.patienceMs ? settlesWithin(operation, workload.patienceMs) : operation);
    }
  };
  await Promise.all(Array.from({ length: workload.callers }, (_, caller) => call(caller)));
  await Promise.all(operations);
  return errors;
}
