import { GRAIN_LABEL, type GrainType, type MethodDefinition, type StateDefinition } from '@granary/grains';
import type { Type } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import { type ClassMetadata, GRAIN_METHOD, GRAIN_STATE, type GrainMethodOptions } from '../decorators';
import { enhance, rememberContext } from './enhancers';
import { createInstanceFactory } from './instance-factory';
import { invalidSetup, markedMethods, oneForEachName, type Provider } from './provider';

type Methods = Record<string, (...args: unknown[]) => unknown>;

/** Finds the grains and stateless workers among the app's providers. */
export function discoverGrains(providers: Provider[], globals: ApplicationConfig | undefined): Promise<GrainType[]> {
  const marked = providers.filter((provider) => metadataOf(provider));
  return Promise.all(
    oneForEachName(marked, (provider) => metadataOf(provider)!.name).map((provider) => describe(provider, globals)),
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
  if (metadata.kind === 'worker' && (state || receivesReminders)) {
    throw invalidSetup(
      `${type.name} is a stateless worker, which has no stored state and no reminders. Make it a @Grain().`,
    );
  }

  const create = await createInstanceFactory(provider);
  const methods = new Map<string, MethodDefinition>();
  let isEnhanced = false;
  for (const [name, options] of markedMethods<Required<GrainMethodOptions>>(prototype, GRAIN_METHOD)) {
    const enhanced = await enhance(provider, name, globals);
    isEnhanced ||= enhanced !== undefined;
    const invoke = enhanced ?? ((instance, args): unknown => (instance as Methods)[name]!(...args));
    methods.set(name, { ...options, name, interleave: options.interleave || metadata.reentrant, invoke });
  }
  return { ...metadata, methods, state, receivesReminders, create: isEnhanced ? remembering(create) : create };
}

function remembering(create: GrainType['create']): GrainType['create'] {
  return async (context, state) => {
    const instance = await create(context, state);
    rememberContext(instance, context);
    return instance;
  };
}
