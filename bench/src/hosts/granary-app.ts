import { Module, type INestApplicationContext, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Grain, GrainMethod, GrainState, GranaryModule, InjectState, StatelessWorker } from '../granary';
import type { Payload } from '../workloads';

export const HUB = 'bench';

export interface Addresses {
  nats?: string;
  database?: string;
}

@Grain('echo')
export class Echo {
  @GrainMethod()
  echo(payload: Payload): Payload {
    return payload;
  }
}

@StatelessWorker('localecho')
export class LocalEcho {
  // Like Moleculer, this hands the caller's own object over.
  @GrainMethod({ immutable: true })
  echo(payload: Payload): Payload {
    return payload;
  }
}

@Grain('counter')
export class Counter {
  constructor(@InjectState(() => ({ count: 0 })) private readonly state: GrainState<{ count: number }>) {}

  @GrainMethod()
  increment(): number {
    this.state.update((state) => {
      state.count++;
    });
    return this.state.value.count;
  }

  @GrainMethod({ readOnly: true })
  read(): number {
    return this.state.value.count;
  }
}

/** Granary on its default options. */
export function startGranary(addresses: Addresses, providers: Type[] = []): Promise<INestApplicationContext> {
  @Module({ imports: [GranaryModule.forRoot({ hub: HUB, ...addresses })], providers })
  class BenchModule {}

  return NestFactory.createApplicationContext(BenchModule, { logger: ['error', 'warn'] });
}
