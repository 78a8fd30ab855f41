import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { MessagePattern, Transport } from '@nestjs/microservices';
import type { NatsConnection } from 'nats';
import { runHost } from './host';

@Controller()
class EchoController {
  @MessagePattern('echo')
  echo(value: unknown): unknown {
    return value;
  }
}

@Module({ controllers: [EchoController] })
class HostModule {}

runHost(async ({ nats }: { nats: string }) => {
  const app = await NestFactory.createMicroservice(HostModule, {
    transport: Transport.NATS,
    options: { servers: [nats], queue: 'hosts', noAsyncTraces: true },
    logger: ['error'],
  });
  await app.listen();
  await app.unwrap<NatsConnection>().flush();
});
