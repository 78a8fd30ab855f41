import { Purse } from '../fixtures/bank-silo';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';
import { shows } from './notebook';

it('transfers that lock two accounts in opposite orders all finish, and the sum holds, while silos are killed', async () => {
  const hub = await TestHub.create();
  const spawn = () => hub.spawn('bank-silo', { lease: '2s' });
  const silos = await Promise.all([spawn(), spawn()]);
  const { client, grains } = await hub.client();
  const held = await client.startNew('transfer', { input: { from: 'x', to: 'y', amount: 7, waits: true } });
  await shows(client, held, 'halfway');

  const ids: string[] = [];
  for (const victim of range(2)) {
    const spare = await spawn();
    const orders = range(30).map((index) =>
      index % 2 ? { from: 'a', to: 'b', amount: 3 } : { from: 'b', to: 'a', amount: 1 },
    );
    ids.push(...(await Promise.all(orders.map((input) => client.startNew('transfer', { input })))));
    await eventually(
      async () =>
        expect((await client.getStatusBy({ runtimeStatus: ['Completed'] })).length).toBeGreaterThan(30 * victim),
      40_000,
    );
    await Promise.all((victim === 0 ? [silos[0]] : silos).map((silo) => silo.kill()));
    silos.push(spare);
  }
  await Promise.all(ids.map((id) => client.waitForCompletion(id)));
  expect(await Promise.all(['a', 'b'].map((key) => grains.get(Purse, key).balance()))).toEqual([940, 1060]);

  // The silo that granted this lock has been killed.
  const read = grains.get(Purse, 'y').balance();
  await client.raiseEvent(held, 'go');
  expect(await read).toBe(1007);
}, 120_000);
