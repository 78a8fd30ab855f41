import fc from 'fast-check';
import { DEFAULT_LIMITS } from '../limits';
import { messageOf, oneLine } from '../errors';
import { ErrorCodec } from './error-codec';
import { ValueCodec } from './value-codec';

const RUNS = { seed: 1, numRuns: 500 };
const errors = new ErrorCodec(new ValueCodec(DEFAULT_LIMITS));
const text = fc.string({ unit: 'binary' });

it('an error keeps its name, message, code, status and causes', () => {
  const name = fc.oneof(text, fc.constantFrom('TypeError', 'GranaryError', 'HttpException', '__proto__'));
  const link = fc.record({ name, message: text, code: fc.oneof(text, fc.integer()), status: fc.nat(599) });
  const property = fc.property(fc.array(link, { minLength: 1, maxLength: 9 }), (links) => {
    let error: unknown = links.reduceRight<unknown>(
      (cause, link) => Object.assign(new Error('', { cause }), link),
      undefined,
    );
    error = errors.copy(error);
    for (const link of links) {
      const { name, message, code, status, cause } = error as Record<string, unknown>;
      expect({ name, message, code, status }).toEqual(link);
      error = cause;
    }
    expect(error).toBeUndefined();
  });
  fc.assert(property, RUNS);
});

it('whatever is thrown arrives as an error, and is logged on one line', () => {
  const key = fc.constantFrom('name', 'message', 'stack', 'cause', 'code', 'status', 'toString', '__proto__', '$date');
  const thrown = fc.anything({
    key,
    withBigInt: true,
    withDate: true,
    withMap: true,
    withNullPrototype: true,
    withTypedArray: true,
  });
  const property = fc.property(thrown, (value) => {
    const copy = errors.copy(value);
    expect(copy).toBeInstanceOf(Error);
    expect([messageOf(value), '']).toContain(copy.message);
    expect(oneLine(value)).not.toMatch(/\p{Cc}/u);
  });
  fc.assert(property, RUNS);
});
