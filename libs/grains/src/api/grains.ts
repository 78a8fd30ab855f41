import {
  type DueTime,
  type GrainId,
  type GranaryError,
  invalidArgument,
  parseKey,
  parseTypeName,
  quote,
} from '@granary/core';
import type { OpenTransaction } from '@granary/store';
import { GRAIN_LABEL, type GrainLabel } from '../grain-type';
import { type GrainReference, type OneWayReference, referenceTo } from './references';

export const DEFAULT_WORKER_KEY = '0';

/** A class marked `@Grain()` or `@StatelessWorker()`, or the name that it was given there. */
export type GrainClass<T> = (abstract new (...args: never[]) => T) | string;

/** For `grains.signal()`. A grain's own signals commit with its turn, and take only `dueTime`. */
export interface SignalOptions {
  /** When to deliver it. Default: at once. */
  dueTime?: DueTime;
  /** A signal to the same grain with the same id, within 10 minutes, is dropped. */
  id?: string;
  /** An open transaction on the hub's database. The signal is sent only if that commits. */
  transaction?: OpenTransaction;
}

/** Only the hub may know whether a type that is given by name needs a key. */
export interface CallTarget {
  readonly type: string;
  readonly key: string | undefined;
}

/** How `Grains` reaches the runtime: from outside, or from inside an activation. */
export interface GrainLink {
  call(target: CallTarget, method: string, args: unknown[]): Promise<unknown>;
  signal(target: GrainId, method: string, args: unknown[], options: SignalOptions | undefined): Promise<void>;
  broadcast(target: GrainId, method: string, args: unknown[]): Promise<void>;
}

/** Makes references to grains and stateless workers. A reference costs nothing until a method is called on it. */
export class Grains {
  constructor(private readonly link: GrainLink) {}

  /** Each call runs at most once. A grain needs a key; a stateless worker's defaults to `'0'`. */
  get<T>(type: GrainClass<T>, key?: string): GrainReference<T> {
    const label = labelOf(type);
    if (key === undefined && label.kind === 'grain') throw missingKey(label.name);
    const target = { type: label.name, key: key === undefined ? key : parseKey(key) };
    return referenceTo((method, args) => this.link.call(target, method, args));
  }

  /** Each call is stored, resolves then, and takes effect on the grain's state exactly once, in the order sent. */
  signal<T>(type: GrainClass<T>, key: string, options?: SignalOptions): OneWayReference<T> {
    const target = { type: labelOf(type).name, key: parseKey(key) };
    return referenceTo((method, args) => this.link.signal(target, method, args, options));
  }

  /** Each call goes to every live activation of a stateless worker, best effort, and resolves once it is sent. */
  broadcast<T>(type: GrainClass<T>, key: string = DEFAULT_WORKER_KEY): OneWayReference<T> {
    const target = { type: labelOf(type).name, key: parseKey(key) };
    return referenceTo((method, args) => this.link.broadcast(target, method, args));
  }
}

/** Calls in a row tend to name one type. */
let lastNamed: { given: string; name: string } | undefined;

export function labelOf(type: GrainClass<unknown>): Pick<GrainLabel, 'name'> & Partial<GrainLabel> {
  if (typeof type !== 'function') {
    if (!lastNamed || type !== lastNamed.given) lastNamed = { given: type, name: parseTypeName(type) };
    return lastNamed;
  }
  const label = (type as { [GRAIN_LABEL]?: GrainLabel })[GRAIN_LABEL];
  if (label) return label;
  throw invalidArgument(`${quote(type)} is not marked @Grain() or @StatelessWorker().`);
}

export function missingKey(type: string): GranaryError {
  return invalidArgument(`"${type}" is a grain, so a reference to it needs a key.`);
}
