import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '@granary/core';
import type { NatsConnection } from 'nats';
import { type Outcome, outcomeOf } from '../chaos/workloads/workload';
import { Errand, Logbook } from '../fixtures/logbook';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import type { SiloProcess } from '../support/silo-process';
import { afterTest, type TestApp } from '../support/test-hub';

export const SILO = 'logbook-silo';
export const BOOKS = range(12).map((n) => `book${n}`);

const CALLERS_PER_KIND = 3;
const PAUSE_MS = 150;
const DELAY_MS = 300;
const PATIENCE_MS = 40_000;

type Operation = (id: string, key: string) => Promise<unknown>;

/** Calls, signals, reminders and orchestrations, each of which is to write one line into a logbook. */
export class MixedLoad {
  readonly history: { id: string; kind: string; outcome: Outcome }[] = [];
  readonly errors: unknown[] = [];
  private readonly operations: Record<string, Operation>;
  private readonly loops: Promise<void>[];
  private isStopping = false;
  private count = 0;

  constructor(
    private readonly app: TestApp,
    more: Record<string, Operation> = {},
  ) {
    const { grains, reminders, client } = app;
    this.operations = {
      call: (id, key) => grains.get(Logbook, key).write(id),
      signal: (id, key) => grains.signal(Logbook, key).write(id),
      reminder: (name, key) => reminders.register({ type: Logbook, key, name, dueTime: DELAY_MS }),
      orchestration: (id, key) => client.startNew(Errand, { input: { id, key, delayMs: DELAY_MS } }),
      ...more,
    };
    this.loops = Object.keys(this.operations).flatMap((kind) => range(CALLERS_PER_KIND).map(() => this.run(kind)));
    afterTest(() => void (this.isStopping = true));
  }

  /** Waits until work of every kind that began after this call has been acknowledged. */
  async progress(): Promise<void> {
    const from = this.history.length;
    await eventually(() => {
      const done = this.history.slice(from).filter(({ outcome }) => outcome === 'acknowledged');
      for (const kind in this.operations)
        expect(done.filter((entry) => entry.kind === kind).length).toBeGreaterThan(CALLERS_PER_KIND);
    }, PATIENCE_MS);
  }

  /** Stops, and requires that all work ends, with each line there once or, if it was not acknowledged, as was told. */
  async expectAllDoneOnce(): Promise<void> {
    const { grains, client, reminders } = this.app;
    this.isStopping = true;
    await Promise.all(this.loops);
    await eventually(async () => {
      const instances = await client.getStatusBy({});
      expect(instances.filter(({ runtimeStatus }) => runtimeStatus !== 'Completed')).toEqual([]);
      expect(await reminders.list({})).toEqual([]);
      const lines = await Promise.all(BOOKS.map((key) => grains.get(Logbook, key).read()));
      const written = groupBy(lines.flat(), ({ id }) => id);
      const allowed = { acknowledged: [1], refused: [0], unknown: [0, 1] };
      const counted = this.history.map((entry) => ({ ...entry, times: written.get(entry.id)?.length ?? 0 }));
      expect(counted.filter(({ outcome, times }) => !allowed[outcome].includes(times))).toEqual([]);
    }, PATIENCE_MS);
  }

  private async run(kind: string): Promise<void> {
    while (!this.isStopping) {
      const n = this.count++;
      const id = `${kind}-${n}`;
      const operation = this.operations[kind]!(id, BOOKS[n % BOOKS.length]!);
      operation.catch((error: unknown) => this.errors.push(error));
      this.history.push({ id, kind, outcome: await outcomeOf(operation) });
      await sleep(PAUSE_MS * 2 * Math.random());
    }
  }
}

/** The same work from a plain NATS client, which never tries again. */
export function plainOperations(connection: NatsConnection, hub: string): Record<string, Operation> {
  async function request(subject: string, body: unknown): Promise<void> {
    const reply = await connection.request(`${hub}.${subject}`, JSON.stringify(body), { timeout: PATIENCE_MS });
    if (reply.headers?.has('Nats-Service-Error')) throw new Error(reply.string());
  }
  return {
    plainCall: (id, key) => request(`grain.logbook.${key}.write`, id),
    plainSignal: (id, key) => request(`signal.logbook.${key}.write`, id),
    plainStart: (id, key) => request('orchestration.start.errand', { input: { id, key, delayMs: DELAY_MS } }),
  };
}

/** The ids of the methods and activities that have run more than once, stored or not. */
export function ranTwice(silos: SiloProcess[]): string[] {
  const runs = silos.flatMap(({ output }) => [...output.matchAll(/ran (\S+);/g)].map((match) => match[1]!));
  return [...groupBy(runs, String)].filter(([, same]) => same.length > 1).map(([id]) => id);
}

export function callsRunTwice(silos: SiloProcess[]): string[] {
  return ranTwice(silos).filter((id) => id.startsWith('call-'));
}

export function untilReadiness(silos: SiloProcess[], isReady: boolean): Promise<void> {
  return eventually(() => {
    for (const { output } of silos) expect(output.match(/readiness \w+;/g)?.at(-1)).toBe(`readiness ${isReady};`);
  });
}
