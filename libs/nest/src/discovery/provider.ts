import { GranaryError, groupBy } from '@granary/core';
import { type DiscoveryService, MetadataScanner, ModuleRef } from '@nestjs/core';

/** A provider as Nest's discovery describes it. */
export type Provider = ReturnType<DiscoveryService['getProviders']>[number];

/** Resolves what the provider's own module can see. */
export function moduleRefOf(provider: Provider): ModuleRef {
  return provider.host!.getProviderByKey<ModuleRef>(ModuleRef).instance;
}

/** A class may be provided by several modules, but two classes must not share a name. */
export function oneForEachName(providers: Provider[], nameOf: (provider: Provider) => string): Provider[] {
  return [...groupBy(providers, nameOf)].map(([name, namesakes]) => {
    const classes = [...new Set(namesakes.map(({ metatype }) => metatype!))];
    if (classes.length === 1) return namesakes[0]!;
    throw invalidSetup(`${classes.map((type) => type.name).join(' and ')} are both named "${name}".`);
  });
}

/** An override has none of the guards of the method that it replaces, so it does not inherit the mark either. */
export function markedMethods<Mark>(prototype: object, key: symbol): [name: string, mark: Mark][] {
  const markOf = (holder: object, name: string): Mark | undefined =>
    Object.hasOwn(holder, name)
      ? (Reflect.getOwnMetadata(key, holder, name) as Mark | undefined)
      : markOf(Object.getPrototypeOf(holder) as object, name);
  return new MetadataScanner()
    .getAllMethodNames(prototype)
    .map((name): [string, Mark | undefined] => [name, markOf(prototype, name)])
    .filter((entry): entry is [string, Mark] => entry[1] !== undefined);
}

export function invalidSetup(message: string): GranaryError {
  return new GranaryError('GRANARY_INVALID_SETUP', message);
}
