import { setImmediate as nextLoopTurn, setTimeout as sleep } from 'node:timers/promises';
import type { GranaryOptions } from 'nestjs-granary';
import type { SiloProcess } from '../support/silo-process';
import { runSql } from '../support/sql';
import { afterTest, type TestHub } from '../support/test-hub';

const SAMPLE_MS = 200;

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const REFUSED = 'GRANARY_OVERLOADED';

/** A client that refuses nothing itself, so that all of its load reaches the silo. */
export const UNRESTRAINED: GranaryOptions = { limits: { maxPendingBytes: 4096 * MIB } };

export function spawnCapped(hub: TestHub, options: GranaryOptions = {}): Promise<SiloProcess> {
  return hub.spawn('flooded-silo', options, { NODE_OPTIONS: '--max-old-space-size=512' });
}

/** How many requests have ended in each way: `done`, or the code of an error. */
export class Flood {
  readonly ends: Record<string, number> = {};
  private readonly requests: Promise<unknown>[] = [];

  /** Awaits no answer. It lets the event loop run between bursts, so that what it has sent goes out. */
  async send(count: number, burst: number, request: (index: number) => Promise<unknown>): Promise<this> {
    const note = (end: string): number => (this.ends[end] = (this.ends[end] ?? 0) + 1);
    for (let index = 0; index < count; index++) {
      this.requests.push(
        request(index).then(
          () => note('done'),
          (error: { code?: string }) => note(String(error.code)),
        ),
      );
      if ((index + 1) % burst === 0) await nextLoopTurn();
    }
    return this;
  }

  async ended(): Promise<Record<string, number>> {
    await Promise.all(this.requests);
    return this.ends;
  }
}

/** Gives a check that no lease in the hub has come near its end since. A lone silo would renew it without a word. */
export function watchLeases(hub: TestHub): () => Promise<void> {
  const lapses: unknown[] = [];
  let isWatching = true;
  const watching = (async () => {
    for (; isWatching; await sleep(SAMPLE_MS)) {
      const lapsed = 'SELECT id FROM granary_members WHERE hub = ? AND expires_at < UNIX_TIMESTAMP(NOW(3)) * 1000 + ?';
      lapses.push(...(await runSql(hub.databaseUrl, lapsed, [hub.name, 2 * SAMPLE_MS])));
    }
  })();
  const stop = (): Promise<void> => ((isWatching = false), watching);
  afterTest(stop);
  return () => stop().then(() => expect(lapses).toEqual([]));
}
