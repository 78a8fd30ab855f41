import { GranaryError, type GranaryErrorCode, quote } from '../errors';

const STEPS_SHOWN = 8;

/** Thrown from deep inside a value. It gathers its path on the way out, so a sound value pays nothing for paths. */
export class Refusal {
  private readonly steps: { container: object; key: string | number }[] = [];

  constructor(
    private readonly fault: string,
    private readonly code: GranaryErrorCode = 'GRANARY_INVALID_VALUE',
  ) {}

  static tooDeep(maxDepth: number): Refusal {
    return new Refusal(`is nested more than ${maxDepth} deep (limits.maxValueDepth)`);
  }

  static through(error: unknown, container: object, key: string | number): unknown {
    if (error instanceof Refusal) error.steps.push({ container, key });
    return error;
  }

  toError(what: string): GranaryError {
    const steps = this.steps.toReversed();
    const seen = new Set<object>();
    const repeat = steps.findIndex(({ container }) => seen.size === seen.add(container).size);
    const keys = (repeat < 0 ? steps : steps.slice(0, repeat)).map(({ key }) => key);
    const path = keys.slice(0, STEPS_SHOWN).map(formatStep).join('') + (keys.length > STEPS_SHOWN ? '…' : '');
    return repeat < 0
      ? new GranaryError(this.code, `Cannot carry ${what}: value${path} ${this.fault}.`)
      : new GranaryError('GRANARY_INVALID_VALUE', `Cannot carry ${what}: value${path} is a circular reference.`);
  }
}

function formatStep(key: string | number): string {
  return typeof key === 'string' && /^[a-z_$][\w$]{0,60}$/i.test(key) ? `.${key}` : `[${quote(key)}]`;
}
