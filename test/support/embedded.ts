import type { ModuleMetadata, Provider } from '@nestjs/common';
import type { GranaryOptions } from 'nestjs-granary';
import { startApp, type TestApp } from './test-hub';

/** An app that is a whole hub, for behaviour that involves neither NATS nor MySQL. */
export function startEmbedded(contents: Provider[] | ModuleMetadata, options: GranaryOptions = {}): Promise<TestApp> {
  return startApp({ database: 'sqlite::memory:', ...options }, contents);
}
