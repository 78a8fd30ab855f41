import { GranaryError } from '@granary/core';
import { type ForwardReference, type InjectionToken, type OptionalFactoryDependency, Scope } from '@nestjs/common';
import { PARAMTYPES_METADATA, PROPERTY_DEPS_METADATA, SELF_DECLARED_DEPS_METADATA } from '@nestjs/common/constants.js';
import type { Provider } from './provider';

type Module = NonNullable<Provider['host']>;
type Request = InjectionToken | OptionalFactoryDependency | ForwardReference<() => InjectionToken> | undefined;

/** What a provider injects. Nest records that only as it constructs one, and it never constructs a grain. */
export function dependenciesOf(provider: Provider): Provider[] {
  return requestsOf(provider).flatMap((request) => {
    const token = tokenOf(request);
    const { host } = provider;
    return (token && host && (host.providers.get(token) ?? importedInto(host, token))) || [];
  });
}

/** An activation outlives the request that happened to start it, and serves the requests of others. */
export function refuseRequestScope(provider: Provider, path: string[], seen = new Set<Provider>()): void {
  if (provider.scope === Scope.REQUEST) {
    throw new GranaryError(
      'GRANARY_INVALID_SETUP',
      `${path.join(' -> ')}: ${path.at(-1)} is request-scoped, and Granary's work belongs to no request. ` +
        'Pass what it needs as an argument, or give the provider the default or the transient scope.',
    );
  }
  seen.add(provider);
  for (const next of [...dependenciesOf(provider), ...(provider.getEnhancersMetadata() ?? [])]) {
    if (!seen.has(next)) refuseRequestScope(next, [...path, String(next.name)], seen);
  }
}

function requestsOf({ inject, metatype }: Provider): Request[] {
  if (inject || !metatype) return inject ?? [];
  const read = <T>(key: string): T[] => (Reflect.getMetadata(key, metatype) ?? []) as T[];
  const parameters = [...read<Request>(PARAMTYPES_METADATA)];
  for (const { index, param } of read<{ index: number; param: Request }>(SELF_DECLARED_DEPS_METADATA)) {
    parameters[index] = param;
  }
  return [...parameters, ...read<{ type: Request }>(PROPERTY_DEPS_METADATA).map(({ type }) => type)];
}

function tokenOf(request: Request): InjectionToken | undefined {
  if (typeof request !== 'object') return request;
  return 'forwardRef' in request ? request.forwardRef() : request.token;
}

/** Looks in the modules that the host imports, and in those that they export in turn. */
function importedInto(host: Module, token: InjectionToken): Provider | undefined {
  const modules = new Set(host.imports);
  for (const { exports, providers, imports } of modules) {
    if (exports.has(token) && providers.has(token)) return providers.get(token);
    for (const module of imports) if (exports.has(module.metatype)) modules.add(module);
  }
  return undefined;
}
