import { Module } from '@nestjs/common';
import { exitOnFailure, hubVariables, readEnvironment, runService } from '@shop/common';
import { GranaryModule } from 'nestjs-granary';

/** A silo that hosts no grains has only the reminders to look after. */
@Module({})
class ReminderServiceModule {}

async function bootstrap(): Promise<void> {
  const { GRANARY_HUB: hub, GRANARY_NATS: nats, GRANARY_DATABASE: database } = readEnvironment(hubVariables);
  const imports = [GranaryModule.forRoot({ hub, nats, database })];
  await runService('reminder service', { module: ReminderServiceModule, imports });
}

bootstrap().catch(exitOnFailure);
