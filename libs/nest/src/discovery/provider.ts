import type { DiscoveryService } from '@nestjs/core';
import { ModuleRef } from '@nestjs/core';

/** A provider as Nest's discovery describes it. */
export type Provider = ReturnType<DiscoveryService['getProviders']>[number];

/** Resolves what the provider's own module can see. */
export function moduleRefOf(provider: Provider): ModuleRef {
  return provider.host!.getProviderByKey<ModuleRef>(ModuleRef).instance;
}
