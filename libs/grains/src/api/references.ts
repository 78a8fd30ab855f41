import type { LIFECYCLE_METHODS } from './lifecycle';

type MethodName<T> = Exclude<
  { [Key in keyof T]: T[Key] extends (...args: never[]) => unknown ? Key : never }[keyof T],
  (typeof LIFECYCLE_METHODS)[number]
>;

/** A grain's methods, wherever it lives. */
export type GrainReference<T> = {
  readonly [Key in keyof Pick<T, MethodName<T>>]: T[Key] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** A grain's methods, without their results. */
export type OneWayReference<T> = {
  readonly [Key in keyof Pick<T, MethodName<T>>]: T[Key] extends (...args: infer Args) => unknown
    ? (...args: Args) => Promise<void>
    : never;
};

/** What promises, serializers and Nest look for on any object. A reference must not answer with a method. */
export const PROBED_NAMES: ReadonlySet<string> = new Set([
  'then',
  'toJSON',
  'onModuleInit',
  'onApplicationBootstrap',
  'onModuleDestroy',
  'beforeApplicationShutdown',
  'onApplicationShutdown',
]);

type Send = (method: string, args: unknown[]) => unknown;

class Reference {
  constructor(readonly send: Send) {}

  /** Also makes it a value that is refused, where it would have arrived as an empty object. */
  get [Symbol.toStringTag](): string {
    return 'GrainReference';
  }

  /** Or else printing it would call the grain's `toString` and `valueOf`. */
  [Symbol.toPrimitive](): string {
    return Object.prototype.toString.call(this);
  }
}

const HANDLER: ProxyHandler<Reference> = {
  get(target, name): unknown {
    if (typeof name === 'symbol') return Reflect.get(target, name);
    return PROBED_NAMES.has(name) ? undefined : (...args: unknown[]) => target.send(name, args);
  },
};

/** An object on which calling any method sends its name and arguments. */
export function referenceTo<T>(send: Send): T {
  return new Proxy(new Reference(send), HANDLER) as T;
}
