import { GranaryError, groupBy } from '@granary/core';
import { GRAIN_LABEL, type GrainType, type MethodDefinition, type StateDefinition } from '@granary/grains';
import type { Type } from '@nestjs/common';
import { type ApplicationConfig, MetadataScanner } from '@nestjs/core';
import { type ClassMetadata, GRAIN_METHOD, GRAIN_STATE, type GrainMethodOptions } from '../decorators';
import { enhance, rememberContext } from './enhancers';
import { createInstanceFactory } from './instance-factory';
import type { Provider } from './provider';

type Methods = Record<string, (...args: unknown[]) => unknown>;

/** Finds the grains and stateless workers among the app's providers. */
export function discoverGrains(providers: Provider[], globals: ApplicationConfig | undefined): Promise<GrainType[]> {
  const marked = providers.filter((provider) => metadataOf(provider));
  return Promise.all(
    [...groupBy(marked, (provider) => metadataOf(provider)!.name)].map(([name, namesakes]) => {
      const classes = [...new Set(namesakes.map(({ metatype }) => metatype!))];
      if (classes.length > 1)
        throw invalid(`${classes.map((type) => type.name).join(' and ')} are both named "${name}".`);
      return describe(namesakes[0]!, globals);
    }),
  );
}

function metadataOf({ metatype }: Provider): ClassMetadata | undefined {
  return (metatype as { [GRAIN_LABEL]?: ClassMetadata } | null | undefined)?.[GRAIN_LABEL];
}

async function describe(provider: Provider, globals: ApplicationConfig | undefined): Promise<GrainType> {
  const type = provider.metatype as Type<object>;
  const prototype = type.prototype as Methods;
  const metadata = metadataOf(provider)!;
  const state = Reflect.getMetadata(GRAIN_STATE, type) as StateDefinition | undefined;
  const receivesReminders = typeof prototype.receiveReminder === 'function';
  if (!provider.isTransient)
    throw invalid(`${type.name} must keep the scope that its decorator gives it. Remove @Injectable().`);
  if (metadata.kind === 'worker' && (state || receivesReminders)) {
    throw invalid(
      `${type.name} is a stateless worker, which has no stored state and no reminders. Make it a @Grain().`,
    );
  }

  const create = await createInstanceFactory(provider);
  const methods = new Map<string, MethodDefinition>();
  let isEnhanced = false;
  for (const name of new MetadataScanner().getAllMethodNames(prototype)) {
    const options = optionsOf(prototype, name);
    if (!options) continue;
    const enhanced = await enhance(provider, name, globals);
    isEnhanced ||= enhanced !== undefined;
    const invoke = enhanced ?? ((instance, args): unknown => (instance as Methods)[name]!(...args));
    methods.set(name, { ...options, name, interleave: options.interleave || metadata.reentrant, invoke });
  }
  return { ...metadata, methods, state, receivesReminders, create: isEnhanced ? remembering(create) : create };
}

/** An override has none of the guards of the method that it replaces, so it does not inherit the mark either. */
function optionsOf(prototype: object, name: string): Required<GrainMethodOptions> | undefined {
  if (!Object.hasOwn(prototype, name)) return optionsOf(Object.getPrototypeOf(prototype) as object, name);
  return Reflect.getOwnMetadata(GRAIN_METHOD, prototype, name) as Required<GrainMethodOptions> | undefined;
}

function remembering(create: GrainType['create']): GrainType['create'] {
  return async (context, state) => {
    const instance = await create(context, state);
    rememberContext(instance, context);
    return instance;
  };
}

function invalid(message: string): GranaryError {
  return new GranaryError('GRANARY_INVALID_SETUP', message);
}
