import { Controller, Logger } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import type { MsgHdrs } from 'nats';
import { HUB } from './settings';

@Controller()
export class NotificationsController {
  private readonly logger = new Logger(NotificationsController.name);

  /** The activity `notifications.send`. The reply is its result, and a throw is a failed attempt. */
  @MessagePattern(`${HUB}.activity.notifications.send`)
  send(@Payload() { to, text }: { to: string; text: string }, @Ctx() context: NatsContext): void {
    // A real notifier would give this key to its mail provider, which then drops a repeat.
    const key = (context.getHeaders() as MsgHdrs | undefined)?.get('Granary-Idempotency-Key');
    this.logger.log(`To ${to}: ${text} (${key})`);
  }
}
