import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from './cluster';
import { DURATIONS_MS, type FaultName, faultNamed } from './faults';
import type { Random } from './random';

const AT_ONCE = 2;
const LONGEST_GAP_MS = 600;

/** Does faults to a cluster. The seed fixes their order, targets and lengths; how they fall on the work is up to the machine. */
export class Nemesis {
  readonly done: FaultName[] = [];
  private readonly running = new Set<Promise<void>>();
  private readonly busyServers = new Set<string | undefined>();
  private readonly deck: FaultName[];

  constructor(
    private readonly cluster: Cluster,
    private readonly random: Random,
    faults: readonly FaultName[],
    private readonly fixedDurationMs?: number,
  ) {
    this.deck = faults.flatMap((name) => Array<FaultName>(faultNamed(name).weight).fill(name));
  }

  /** Resolves once the last fault has been undone. */
  async runUntil(deadline: number): Promise<void> {
    while (Date.now() < deadline) await this.strike();
    await Promise.all(this.running);
  }

  private async strike(): Promise<void> {
    const { cluster, random, running, busyServers } = this;
    const name = random.pick(this.deck);
    const fault = faultNamed(name);
    const seat = random.pick(cluster.seats);
    const scene = {
      cluster,
      seat,
      durationMs: this.fixedDurationMs ?? random.between(...DURATIONS_MS),
      dice: random.between(0, 1000),
    };
    await sleep(random.between(0, LONGEST_GAP_MS));
    while (running.size >= AT_ONCE || seat.isTaken || busyServers.has(fault.server)) await Promise.race(running);
    seat.isTaken = true;
    if (fault.server) busyServers.add(fault.server);
    const struck = fault
      .run(scene)
      .catch((error: unknown) => void cluster.mishaps.push(`"${name}" could not be undone: ${String(error)}`))
      .then(() => {
        seat.isTaken = false;
        busyServers.delete(fault.server);
        running.delete(struck);
        this.done.push(name);
      });
    running.add(struck);
  }
}
