// A stock Nest microservice. It knows Granary only by its subjects.
import { Logger } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { type MicroserviceOptions, Transport } from '@nestjs/microservices';
import { NotifierModule } from './notifier.module';
import { natsOptions } from './settings';

async function bootstrap(): Promise<void> {
  const app = await NestFactory.createMicroservice<MicroserviceOptions>(NotifierModule, {
    transport: Transport.NATS,
    // In a queue group, one replica gets each tick and each activity.
    options: { ...natsOptions(), queue: 'notifier' },
  });
  app.enableShutdownHooks(['SIGINT', 'SIGTERM'], { useProcessExit: true });
  // Nest stops listening just before it exits, and a second Ctrl-C must not kill it then.
  process.on('SIGINT', () => {});
  await app.listen();
  Logger.log('The notifier is ready.');
}

bootstrap().catch((error: Error) => {
  Logger.error(error.message);
  process.exit(1);
});
