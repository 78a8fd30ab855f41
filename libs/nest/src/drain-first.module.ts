import { Module, type OnModuleDestroy } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { GranaryLifecycle } from './granary.lifecycle';

/**
 * Running turns need the app's providers, so they must finish before any provider is destroyed. Nest destroys
 * modules by their distance from the root, and global ones last, so this module claims a place before the root.
 */
@Module({})
export class DrainFirstModule implements OnModuleDestroy {
  constructor(
    private readonly lifecycle: GranaryLifecycle,
    modules: ModulesContainer,
  ) {
    for (const module of modules.values()) if (module.metatype === DrainFirstModule) module.distance = -1;
  }

  onModuleDestroy(): Promise<void> {
    return this.lifecycle.drain();
  }
}
