import { Module } from '@nestjs/common';
import { ClientsModule, Transport } from '@nestjs/microservices';
import { DigestSchedule } from './digest-schedule.service';
import { DigestController } from './digest.controller';
import { NotificationsController } from './notifications.controller';
import { natsOptions, SHOP } from './settings';

@Module({
  imports: [
    ClientsModule.registerAsync([
      { name: SHOP, useFactory: () => ({ transport: Transport.NATS, options: natsOptions() }) },
    ]),
  ],
  controllers: [DigestController, NotificationsController],
  providers: [DigestSchedule],
})
export class NotifierModule {}
