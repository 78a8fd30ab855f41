import { InFlight } from '@granary/core';
import { Intake } from './intake';

function watchedIntake() {
  const steps: (number | 'flush')[] = [];
  const owed = new InFlight();
  // A frame's one byte is its name, and those from 100 up are large.
  const read = ([name]: Uint8Array) => steps.push(name!) > 0 && name! >= 100;
  const intake = new Intake(read, () => steps.push('flush'), owed);
  return { steps, owed, take: (...names: number[]) => names.forEach((name) => intake.take(Uint8Array.of(name))) };
}

it('reads small frames at once', () => {
  const { steps, take } = watchedIntake();
  take(1, 2, 3);
  expect(steps).toEqual([1, 2, 3]);
});

it('sends the answers to a large frame before it reads on, and owes what waits', async () => {
  const { steps, owed, take } = watchedIntake();
  take(100, 1, 101, 2);
  expect(steps).toEqual([100]);
  await owed.empty();
  expect(steps).toEqual([100, 'flush', 1, 101, 'flush', 2]);
});

it('keeps only a few frames waiting, in their order', async () => {
  const { steps, owed, take } = watchedIntake();
  const names = Array.from({ length: 20 }, (_, n) => 100 + n);
  take(...names);
  expect(steps).toEqual(names.slice(0, 16));
  await owed.empty();
  expect(steps.filter((step) => step !== 'flush')).toEqual(names);
});
