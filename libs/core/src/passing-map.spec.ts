import fc from 'fast-check';
import { PassingMap } from './passing-map';

it('a passing map holds what a Map would, in the same order', () => {
  const step = fc.tuple(fc.nat(4), fc.option(fc.string(), { nil: undefined }));
  const property = fc.property(fc.array(step), (steps) => {
    const [passing, plain] = [new PassingMap<number, string>(), new Map<number, string>()];
    for (const [key, value] of steps) {
      if (value === undefined) expect(passing.delete(key)).toBe(plain.delete(key));
      else for (const map of [passing, plain]) map.set(key, value);
      expect([passing.size, passing.has(0), passing.get(0)]).toEqual([plain.size, plain.has(0), plain.get(0)]);
    }
    expect([...passing.values()]).toEqual([...plain.values()]);
  });
  fc.assert(property, { seed: 1 });
});
