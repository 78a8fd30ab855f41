import fc from 'fast-check';
import { z } from 'zod';
import { credentialsIn } from './access';
import { flag, instant, number, Query, text } from './query';
import { segmentsOf } from './routes/route';

const RUNS = { seed: 1, numRuns: 500 };
const anyText = fc.string({ unit: 'binary' });
const schema = z.object({ reason: text, showInput: flag, top: number.optional(), from: instant });

describe('a query', () => {
  it('gives back what was put in it, in any case of its names', () => {
    const time = fc.date({ min: new Date(0), max: new Date('9999-01-01'), noInvalidDate: true });
    const property = fc.property(
      anyText,
      fc.boolean(),
      fc.nat(),
      time,
      fc.mixedCase(fc.constant('showinput')),
      (reason, showInput, top, from, name) => {
        const search = new URLSearchParams({
          reason,
          [name]: String(showInput),
          top: String(top),
          from: from.toISOString(),
        });
        expect(new Query(`?${search.toString()}`).readStrictly(schema)).toEqual({ reason, showInput, top, from });
      },
    );
    fc.assert(property, RUNS);
  });

  it('is refused, or else gives real numbers and times', () => {
    const name = fc.constantFrom('top', 'from', 'showInput', 'reason', '__proto__', '%', '');
    const value = fc.oneof(
      anyText,
      fc.constantFrom('1', '-1', '9'.repeat(400), 'TRUE', '2030-02-30', '2030-01-01', '%FF'),
    );
    const property = fc.property(fc.array(fc.tuple(name, value), { maxLength: 2 }), (pairs) => {
      let read: z.output<typeof schema>;
      try {
        read = new Query(pairs.map((pair) => pair.join('=')).join('&')).readStrictly(schema);
      } catch (error) {
        return expect(error).toMatchObject({ code: 'GRANARY_INVALID_ARGUMENT' });
      }
      expect([read.top ?? 0, read.from?.getTime() ?? 0].filter(Number.isFinite)).toHaveLength(2);
    });
    fc.assert(property, { ...RUNS, numRuns: 2000 });
  });
});

it('a path gives back its segments', () => {
  const property = fc.property(fc.array(anyText.filter(Boolean)), (segments) => {
    expect(segmentsOf(`/${segments.map(encodeURIComponent).join('/')}`)).toEqual(segments);
  });
  fc.assert(property, RUNS);
});

it('Basic authentication gives back any password', () => {
  const property = fc.property(anyText, (password) => {
    expect(credentialsIn([], `Basic ${Buffer.from(`me:${password}`).toString('base64')}`)).toEqual(['me', password]);
  });
  fc.assert(property, RUNS);
});
