import { isNativeError } from 'node:util/types';
import * as nest from '@nestjs/common';
import { GranaryError, isGranaryError, messageOf } from '../errors';
import { setOwn } from './forms';
import { ValueCodec } from './value-codec';

const MAX_CAUSES = 8;
const MAX_STACK_CHARACTERS = 8192;
const SEPARATE_FIELDS = new Set(['name', 'message', 'stack', 'cause', 'options']);

const KNOWN_PROTOTYPES = new Map<string, object>(
  [GranaryError, TypeError, RangeError, SyntaxError, ReferenceError, URIError, EvalError, ...Object.values(nest)]
    .filter((type): type is ErrorConstructor => typeof type === 'function' && type.prototype instanceof Error)
    .map((type) => [type.name, type.prototype]),
);

/** An error as plain data. */
export interface ErrorRecord {
  name: string;
  message: string;
  stack?: string;
  /** Its other own fields, such as `code`, `status` and a Nest exception's `response`. */
  fields: Record<string, unknown>;
  isHttpException?: boolean;
  cause?: { error: ErrorRecord } | { value: unknown };
}

/** Carries errors the way that `ValueCodec` carries values, so that local and remote callers see the same. */
export class ErrorCodec {
  /** A record and each of its causes add two levels to what they hold. */
  private readonly records: ValueCodec;

  constructor(private readonly values: ValueCodec) {
    const { limits } = values;
    this.records = new ValueCodec({ ...limits, maxValueDepth: limits.maxValueDepth + 2 * (MAX_CAUSES + 1) });
  }

  copy(error: unknown): Error {
    return this.decode(this.encode(error));
  }

  /** Never throws: an error that is over the limits becomes one that says so. */
  encode(error: unknown): string {
    try {
      const record = this.toRecord(error, MAX_CAUSES);
      return this.records.encode(record, () => `the ${record.name} that was thrown (the method ran)`);
    } catch (refusal) {
      const { name, message } = isGranaryError(refusal) ? refusal : new Error('An unreadable error was thrown.');
      const fields = isGranaryError(refusal) ? { code: refusal.code, status: refusal.status } : {};
      return JSON.stringify({ name, message, fields } satisfies ErrorRecord);
    }
  }

  decode(text: string): Error {
    return fromRecord(this.records.decode(text) as ErrorRecord);
  }

  revive(json: unknown): Error {
    return fromRecord(this.records.revive(json, () => 'an error') as ErrorRecord);
  }

  private toRecord(thrown: unknown, causesLeft: number): ErrorRecord {
    const error = (typeof thrown === 'object' && thrown !== null ? thrown : {}) as Partial<Error> & ErrorFields;
    const record: ErrorRecord = {
      name: typeof error.name === 'string' ? error.name : 'Error',
      message: typeof error.message === 'string' ? error.message : messageOf(thrown),
      fields: {},
    };
    if (typeof error.stack === 'string') record.stack = error.stack.slice(0, MAX_STACK_CHARACTERS);
    if (typeof error.getStatus === 'function' && typeof error.getResponse === 'function') record.isHttpException = true;
    // `code` and `status` may be getters of the class.
    for (const key of new Set([...Object.keys(error), 'code', 'status'])) {
      const field = SEPARATE_FIELDS.has(key) ? undefined : this.ifCarriable(error, key);
      if (field !== undefined) setOwn(record.fields, key, field);
    }
    if (error.cause !== undefined && causesLeft > 0) {
      record.cause =
        isNativeError(error.cause) || error.cause instanceof Error
          ? { error: this.toRecord(error.cause, causesLeft - 1) }
          : { value: this.ifCarriable(error, 'cause') };
    }
    return record;
  }

  /** Libraries hang sockets and requests on their errors. Losing those is better than losing the error. */
  private ifCarriable(owner: ErrorFields, key: string): unknown {
    try {
      return this.values.copy(owner[key], String);
    } catch (error) {
      if (isGranaryError(error, 'GRANARY_VALUE_TOO_LARGE')) return owner[key];
      return undefined;
    }
  }
}

type ErrorFields = Record<string, unknown>;

function fromRecord({ name, message, stack, fields, isHttpException, cause }: ErrorRecord): Error {
  const error = cause
    ? new Error(message, { cause: 'error' in cause ? fromRecord(cause.error) : cause.value })
    : new Error(message);
  Object.setPrototypeOf(error, prototypeFor(name, isHttpException === true));
  if (error.name !== name) error.name = name;
  error.stack = stack ?? `${name}: ${message}`;
  for (const [key, value] of Object.entries(fields)) setOwn(error as Error & ErrorFields, key, value);
  return error;
}

/** Nest's filters go by `instanceof`, so its exceptions must come back as its classes, and nothing else as those. */
function prototypeFor(name: string, isHttpException: boolean): object {
  const known = KNOWN_PROTOTYPES.get(name);
  if (known && known instanceof nest.HttpException === isHttpException) return known;
  return isHttpException ? nest.HttpException.prototype : Error.prototype;
}
