import { Injectable, Logger } from '@nestjs/common';
import { Activity, type OrchestrationContext, type Task } from 'nestjs-granary';

export interface Notification {
  to: string;
  text: string;
}

/** The notifier is not one of Granary's workers, so its timeout and its retries are the caller's to give. */
export function notify(ctx: OrchestrationContext, notification: Notification): Task<void> {
  const options = { timeout: '10s', retry: { attempts: 20, maxDelay: '10m' } } as const;
  return ctx.activities<LocalNotifications>('notifications', options).send(notification);
}

/** Takes the notifier's place in a shop without NATS. */
@Injectable()
export class LocalNotifications {
  private readonly logger = new Logger(LocalNotifications.name);

  @Activity('notifications.send')
  send({ to, text }: Notification): void {
    this.logger.log(`To ${to}: ${text}`);
  }
}
