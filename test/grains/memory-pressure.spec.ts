import type { Hoarder } from '../fixtures/hoarder';
import { eventually } from '../support/eventually';
import { TestHub } from '../support/test-hub';

const HEAP_MIB = 128;

it('evicts idle grains before a small heap is full, the least recently used first, and keeps their state', async () => {
  const hub = await TestHub.create();
  const silo = await hub.spawn('hoarder', {}, { NODE_OPTIONS: `--max-old-space-size=${HEAP_MIB} --expose-gc` });
  const { grains } = await hub.client();
  const visit = (key: number) => grains.get<Hoarder>('hoarder', `${key}`).visit(HEAP_MIB * 0.74);

  let next = 0;
  await eventually(async () => {
    await visit(next++);
    expect(silo.output).toContain('leaves');
  }, 30_000);

  expect(/^.* leaves: .*$/m.exec(silo.output)![0]).toBe('0 leaves: memory');
  expect(await visit(0)).toBe(2);
});
