import { Journal } from '../fixtures/journal-silo';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';

it('signals take effect exactly once, in the order of each sender, while silos are killed', async () => {
  const hub = await TestHub.create();
  const spawn = () => hub.spawn('journal-silo', { lease: '2s' });
  let silos = await Promise.all([spawn(), spawn()]);
  const { grains } = await hub.client();
  const senders = ['a', 'b', 'c', 'd', 'e', 'f'];
  const perRound = 150;

  for (const round of range(2)) {
    const entries = range(perRound).map((index) => round * perRound + index);
    const sent = entries.flatMap((entry) =>
      senders.map((key) => grains.signal(Journal, key).appendAndPass(entry, 'sum')),
    );
    await Promise.all(sent);
    await eventually(
      () => expect(silos.map(({ output }) => output).join()).toContain(`passed ${entries[20]}\n`),
      30_000,
    );
    await Promise.all(silos.map((silo) => silo.kill()));
    silos = await Promise.all([spawn(), spawn()]);
  }

  const all = range(2 * perRound);
  await eventually(async () => {
    const passed = (await grains.get(Journal, 'sum').entries()) as [string, number][];
    for (const key of senders) {
      expect(passed.filter(([sender]) => sender === key).map(([, entry]) => entry)).toEqual(all);
      expect(await grains.get(Journal, key).entries()).toEqual(all);
    }
  }, 30_000);
}, 120_000);
