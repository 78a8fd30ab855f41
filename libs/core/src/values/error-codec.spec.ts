import { DEFAULT_LIMITS } from '../limits';
import { ErrorCodec } from './error-codec';
import { ValueCodec } from './value-codec';

const errors = new ErrorCodec(new ValueCodec({ ...DEFAULT_LIMITS, maxValueBytes: 1024 * 1024 }));
const kept = { name: 'Error', message: 'no', code: 'E_NO' };
const failure = (fields: object) => Object.assign(new Error('no'), { code: 'E_NO' }, fields);

describe('an error stays itself', () => {
  it('when it is its own cause', () => {
    const error = failure({});
    error.cause = error;
    expect(errors.copy(error)).toMatchObject({ ...kept, cause: kept });
  });

  it('when a field is circular', () => {
    const request: Record<string, unknown> = {};
    request.self = request;
    expect(errors.copy(failure({ request }))).toMatchObject(kept);
  });

  it('when a field is circular, and outgrows the size limit on its way round', () => {
    const request: Record<string, unknown> = { body: 'x'.repeat(100_000) };
    request.self = request;
    expect(errors.copy(failure({ request }))).toMatchObject(kept);
  });

  it('when a field is nested right up to the limit', () => {
    let deep: unknown = 1;
    for (let depth = 0; depth < DEFAULT_LIMITS.maxValueDepth; depth++) deep = [deep];
    expect(errors.copy(failure({ deep }))).toMatchObject(kept);
  });

  it('when reading a field throws', () => {
    const error = Object.defineProperty(failure({}), 'status', {
      get() {
        throw new Error('no response yet');
      },
    });
    expect(errors.copy(error)).toMatchObject(kept);
  });
});

it('an error that is too large becomes one that says so', () => {
  expect(errors.copy(failure({ body: 'x'.repeat(2 ** 21) }))).toMatchObject({ code: 'GRANARY_VALUE_TOO_LARGE' });
});
