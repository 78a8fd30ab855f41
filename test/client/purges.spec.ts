import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { failureOf } from '../support/script';
import { TestHub } from '../support/test-hub';
import { Collect, Echo, EMBEDDED, Failing, FLOWS, ON_NATS_ALONE, refusal, SET_UPS, tablesInUse } from './flows';

const createdTimeFrom = new Date(0);
const MIB = 1024 * 1024;

describe.each(SET_UPS)('a client, %s,', (_, start) => {
  it('purges finished instances, one or by filter, and refuses live ones', async () => {
    const { client } = await start(FLOWS);
    await Promise.all(range(450).map((index) => client.run(Echo, { instanceId: `e${index}` })));
    await failureOf(client.run(Failing));
    await client.startNew(Collect, { instanceId: 'live' });

    await expect(client.purgeInstanceHistory('live')).rejects.toMatchObject(refusal('INSTANCE_LIVE'));
    await expect(
      client.purgeInstanceHistoryBy({ createdTimeFrom, runtimeStatus: ['Completed', 'Running'] }),
    ).rejects.toMatchObject(refusal('INSTANCE_LIVE'));
    for (const instancesDeleted of [1, 0])
      expect(await client.purgeInstanceHistory('e0')).toEqual({ instancesDeleted });
    const purged = async (filter: object) =>
      (await client.purgeInstanceHistoryBy({ createdTimeFrom, ...filter })).instancesDeleted;
    expect(await purged({ createdTimeTo: new Date(1) })).toBe(0);
    expect(await purged({ instanceIdPrefix: 'e44' })).toBe(11);
    expect(await purged({ runtimeStatus: ['Failed'] })).toBe(1);
    expect(await purged({})).toBe(438);
    expect(await client.getStatusAll()).toMatchObject([{ instanceId: 'live' }]);
    expect(await client.run(Echo, { instanceId: 'e0', input: 'free' })).toBe('free');
  });

  it('loses finished instances after the retention, and no live one', async () => {
    const { client } = await start(FLOWS, { retention: '1s' });
    await client.startNew(Collect, { instanceId: 'live' });
    await client.run(Echo);
    await eventually(async () => expect(await client.getStatusAll()).toMatchObject([{ instanceId: 'live' }]));
  });
});

it('a replacement and a purge leave no row and no piece behind', async () => {
  const hub = await TestHub.create();
  const { client } = await hub.silo(FLOWS);
  const large = 'é'.repeat(400_000);
  for (const ifExists of ['fail', 'replace'] as const)
    await client.run(Echo, { instanceId: 'x', input: large, ifExists });
  const id = await client.startNew(Collect);
  await Promise.allSettled(range(3).map(() => client.raiseEvent(id, 'item', large)));
  await client.waitForCompletion(id);
  expect(await tablesInUse(hub)).toContain('pieces');
  await client.purgeInstanceHistoryBy({ createdTimeFrom });
  await eventually(async () => expect(await tablesInUse(hub)).toEqual([]));
});

it.each([
  [...ON_NATS_ALONE, 16 * MIB],
  [...EMBEDDED, MIB],
])('inputs, results and events may be as large as the limit, and no larger, %s', async (_, start, limit) => {
  const { client } = await start(FLOWS, limit === MIB ? { limits: { maxValueBytes: limit } } : {});
  const largest = 'x'.repeat(limit);
  expect((await client.run(Echo, { input: largest })) === largest).toBe(true);
  const id = await client.startNew(Collect);
  const tooLarge = refusal('VALUE_TOO_LARGE', /limits\./);
  await expect(client.startNew(Echo, { input: `${largest}x` })).rejects.toMatchObject(tooLarge);
  await expect(client.raiseEvent(id, 'item', `${largest}x`)).rejects.toMatchObject(tooLarge);
  // The list that the result puts around it counts too.
  await client.raiseEvent(id, 'item', largest.slice(100));
  expect((await client.waitForCompletion(id))[0] === largest.slice(100)).toBe(true);

  const first = await client.listInstances();
  const items = first.continuationToken
    ? [...first.items, ...(await client.listInstances({}, { continuationToken: first.continuationToken })).items]
    : first.items;
  expect(items.map(({ name, input }) => [name, input === largest])).toEqual([
    ['echo', true],
    ['collect', false],
  ]);
});
