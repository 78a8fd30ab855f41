import { call, startCall } from '../activities/call';
import { eventually } from '../support/eventually';
import { runSql } from '../support/sql';
import { TestHub } from '../support/test-hub';
import { spawnCapped } from './flood';

const INSTANCES = Number(process.env.PURGED_INSTANCES ?? 2048);
const BASE = 8;

it('keeps the progress of a large purge whose silo is killed, and leaves live work alone', async () => {
  const hub = await TestHub.create();
  const spawn = () => spawnCapped(hub, { lease: '2s' });
  const [first, { client }] = await Promise.all([spawn(), hub.client([], { callTimeout: '10s' })]);
  const seed = await startCall(client, 'chores.echo', 'seed');
  await client.waitForCompletion(seed);
  const createdTimeTo = (await client.getStatus(seed)).createdTime;
  await copyInstance(hub, seed);
  const live = await client.startNew('idle');
  const purge = (onProgress?: (count: number) => void) =>
    client.purgeInstanceHistoryBy({ createdTimeFrom: new Date(0), createdTimeTo }, onProgress);
  const countOld = async (table: string): Promise<number> =>
    (
      await runSql<{ n: number }>(
        hub.databaseUrl,
        `SELECT COUNT(*) n FROM ${table} WHERE hub = ? AND run LIKE 'old%'`,
        [hub.name],
      )
    )[0]!.n;

  const progress = [0];
  const interrupted = purge((count) => {
    progress.push(count);
    if (count >= INSTANCES / 4) first.signal('SIGKILL');
  }).catch(() => undefined);
  await first.exited;
  const left = await countOld('granary_instances');
  expect(left).toBeGreaterThan(0);
  expect(left).toBeLessThanOrEqual(INSTANCES + 1 - progress.at(-1)!);
  expect(Math.max(...progress.slice(1).map((count, index) => count - progress[index]!))).toBeLessThanOrEqual(200);

  await spawn();
  let isPurging = true;
  const purged = eventually(purge, 60_000).finally(() => (isPurging = false));
  for (let input = 0; isPurging; input++) expect(await call(client, 'chores.echo', input)).toBe(input);
  await Promise.all([purged, interrupted]);
  expect([await countOld('granary_instances'), await countOld('granary_histories')]).toEqual([0, 0]);
  await client.raiseEvent(live, 'go', 'alive');
  expect(await client.waitForCompletion(live)).toBe('alive');
}, 600_000);

/** Much quicker than running that many. */
async function copyInstance(hub: TestHub, id: string): Promise<void> {
  const joins = Array.from({ length: Math.ceil(Math.log(INSTANCES) / Math.log(BASE)) }, (_, place) => place);
  const digits = `(${Array.from({ length: BASE }, (_, digit) => `SELECT ${digit} d`).join(' UNION ALL ')})`;
  const numbers = `(SELECT ${joins.map((place) => `p${place}.d * ${BASE ** place}`).join(' + ')} n
    FROM ${joins.map((place) => `${digits} p${place}`).join()}) numbers`;
  const isWanted = `i.hub = ? AND i.id = ? AND n < ${INSTANCES}`;
  const same = 'hub, type, part, birth, status, input, output, due_at, created_at, updated_at, event_count';
  for (const statement of [
    `INSERT INTO granary_instances (id, run, ${same}) SELECT CONCAT('old', n), CONCAT('old', n), ${same}
      FROM granary_instances i, ${numbers} WHERE ${isWanted}`,
    `INSERT INTO granary_histories (hub, run, seq, events) SELECT h.hub, CONCAT('old', n), seq, events
      FROM granary_instances i, granary_histories h, ${numbers} WHERE ${isWanted} AND h.hub = i.hub AND h.run = i.run`,
  ])
    await runSql(hub.databaseUrl, statement, [hub.name, id]);
}
