import { GranaryError } from '@granary/core';
import type { MethodDefinition } from '@granary/grains';
import type { CanActivate, ExecutionContext, NestInterceptor, PipeTransform, Type } from '@nestjs/common';
import { GUARDS_METADATA, INTERCEPTORS_METADATA, PIPES_METADATA } from '@nestjs/common/constants.js';
import type { ApplicationConfig } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { defer, isObservable, lastValueFrom, mergeAll, type Observable } from 'rxjs';
import { moduleRefOf, type Provider } from './provider';

type Method = (...args: unknown[]) => unknown;

const CONTEXTS = new WeakMap<object, object>();

/** Lets the guards and interceptors of an instance's methods see its context. */
export function rememberContext(instance: object, context: object): void {
  CONTEXTS.set(instance, context);
}

/**
 * Wraps a method in its guards, interceptors and pipes, in Nest's order. Gives nothing if it has none. Nest's own
 * wrapper is bound to one instance, always adds the global ones, and pipes only decorated parameters.
 */
export async function enhance(
  provider: Provider,
  name: string,
  globals: ApplicationConfig | undefined,
  /** An activity's second argument is its context: guards see it as the call's, and pipes do not see it. */
  isActivity = false,
): Promise<MethodDefinition['invoke'] | undefined> {
  const type = (isActivity ? (provider.instance as object).constructor : provider.metatype) as Type<
    Record<string, Method>
  >;
  const prototype = type.prototype as Record<string, Method>;
  const handler = prototype[name]!;

  async function collect<T extends object>(key: string, global: T[] = []): Promise<T[]> {
    const declared = [type, handler].flatMap((target) => (Reflect.getMetadata(key, target) ?? []) as (T | Type<T>)[]);
    const resolve = async (item: T | Type<T>): Promise<T> =>
      typeof item === 'function' ? moduleRefOf(provider).resolve(item, undefined, { strict: true }) : item;
    return [...global, ...(await Promise.all(declared.map(resolve)))];
  }

  if (globals) refuseScopedGlobals(globals);
  const guards = await collect<CanActivate>(GUARDS_METADATA, globals?.getGlobalGuards());
  const interceptors = await collect<NestInterceptor>(INTERCEPTORS_METADATA, globals?.getGlobalInterceptors());
  const pipes = await collect<PipeTransform>(PIPES_METADATA, globals?.getGlobalPipes());
  if (guards.length + interceptors.length + pipes.length === 0) return undefined;
  const parameterTypes = (Reflect.getMetadata('design:paramtypes', prototype, name) ?? []) as Type[];

  async function pipe(args: unknown[]): Promise<unknown[]> {
    const piped = [...args];
    // A missing argument is piped too, so that validation can refuse it.
    const count = isActivity ? 1 : Math.max(args.length, handler.length);
    for (let index = 0; index < count && pipes.length > 0; index++) {
      for (const next of pipes)
        piped[index] = await next.transform(piped[index], { type: 'body', metatype: parameterTypes[index] });
    }
    return piped;
  }

  return async (instance, args) => {
    const context = executionContext(args, type, handler, isActivity ? args[1] : CONTEXTS.get(instance));
    for (const guard of guards) {
      const verdict = await guard.canActivate(context);
      if (!(isObservable(verdict) ? await lastValueFrom(verdict) : verdict)) {
        throw new GranaryError(
          'GRANARY_FORBIDDEN',
          `${guard.constructor.name} refused the call of ${type.name}.${name}.`,
        );
      }
    }
    const run = async (): Promise<unknown> => (instance as Record<string, Method>)[name]!(...(await pipe(args)));
    const from = (index: number): Observable<unknown> => {
      const interceptor = interceptors[index];
      if (!interceptor) return defer(run);
      return defer(async () => interceptor.intercept(context, { handle: () => from(index + 1) })).pipe(mergeAll());
    };
    return interceptors.length > 0 ? lastValueFrom(from(0), { defaultValue: undefined }) : run();
  };
}

/** Nest keeps these apart, to make them for each request. Leaving out a guard in silence would let every call in. */
function refuseScopedGlobals(globals: ApplicationConfig): void {
  const [scoped] = [
    ...globals.getGlobalRequestGuards(),
    ...globals.getGlobalRequestInterceptors(),
    ...globals.getGlobalRequestPipes(),
  ];
  if (!scoped) return;
  throw new GranaryError(
    'GRANARY_INVALID_SETUP',
    `globalEnhancers cannot apply ${scoped.metatype?.name || String(scoped.name)}, which is made for each request. ` +
      'Give it the default scope, or turn the option off and put the ones that grains need on their classes.',
  );
}

function executionContext(args: unknown[], type: Type, handler: Method, owner: unknown): ExecutionContext {
  const context = new ExecutionContextHost(args, type, handler);
  context.setType('granary');
  context.switchToRpc = () => ({ getData: () => args[0] as never, getContext: () => owner as never });
  return context;
}
