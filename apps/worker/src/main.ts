import { exitOnFailure, hubVariables, readEnvironment, runService } from '@shop/common';
import { GranaryModule } from 'nestjs-granary';
import { WorkersModule } from './workers.module';

async function bootstrap(): Promise<void> {
  const { GRANARY_HUB: hub, GRANARY_NATS: nats } = readEnvironment(hubVariables.omit({ GRANARY_DATABASE: true }));
  await runService('worker', { module: WorkersModule, imports: [GranaryModule.forRoot({ hub, nats })] });
}

bootstrap().catch(exitOnFailure);
