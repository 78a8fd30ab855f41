import { type GrainContext, Grains } from '@granary/grains';
import type { Type } from '@nestjs/common';
import { SCOPE_OPTIONS_METADATA } from '@nestjs/common/constants.js';
import { dependenciesOf, refuseRequestScope } from './dependencies';
import { CONTEXT_PLACEHOLDER, STATE_PLACEHOLDER } from './placeholders';
import { invalidSetup, moduleRefOf, type Provider } from './provider';

const ARGUMENTS = Symbol('arguments');

/** A constructor's arguments, and the properties that are injected after it. */
type Dependencies = { [ARGUMENTS]: unknown[] } & Record<string | symbol, unknown>;

/** An orchestrator has no context and no state. */
type InstanceFactory = (context?: GrainContext, state?: unknown) => Promise<object> | object;

/** Nest works out a class's dependencies once, and each activation is then a plain `new`. */
export async function createInstanceFactory(provider: Provider): Promise<InstanceFactory> {
  const type = provider.metatype as Type<object>;
  if (!provider.isTransient)
    throw invalidSetup(`${type.name} must keep the scope that its decorator gives it. Remove @Injectable().`);
  refuseRequestScope(provider, [type.name]);
  const standIn = standInFor(type);
  const resolve = (): Promise<Dependencies> => moduleRefOf(provider).create(standIn);

  function construct(dependencies: Dependencies, context: GrainContext | undefined, state: unknown): object {
    const own = (dependency: unknown): unknown => {
      if (!context) return dependency;
      if (dependency === CONTEXT_PLACEHOLDER) return context;
      if (dependency === STATE_PLACEHOLDER) return state;
      // The activation's own `Grains` detects cycles and commits signals with the turn.
      return dependency instanceof Grains ? context.grains : dependency;
    };
    const instance = new type(...dependencies[ARGUMENTS].map(own)) as Dependencies;
    for (const key of Reflect.ownKeys(dependencies)) if (key !== ARGUMENTS) instance[key] = own(dependencies[key]);
    return instance;
  }

  if (dependenciesOf(provider).some(({ isTransient }) => isTransient)) {
    return async (context, state) => construct(await resolve(), context, state);
  }
  const shared = await resolve();
  return (context, state) => construct(shared, context, state);
}

/** A class that asks Nest for the same things as the given one, and only keeps them. */
function standInFor(type: Type<object>): Type<Dependencies> {
  class StandIn {
    [ARGUMENTS]: unknown[];

    constructor(...args: unknown[]) {
      this[ARGUMENTS] = args;
    }
  }
  Object.defineProperty(StandIn, 'name', { value: type.name });
  for (const key of Reflect.getMetadataKeys(type)) Reflect.defineMetadata(key, Reflect.getMetadata(key, type), StandIn);
  // Nest gives a class of the default scope its own transient providers, at every level.
  Reflect.deleteMetadata(SCOPE_OPTIONS_METADATA, StandIn);
  return StandIn as Type<Dependencies>;
}
