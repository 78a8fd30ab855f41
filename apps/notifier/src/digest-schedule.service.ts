import { Inject, Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { ClientProxy } from '@nestjs/microservices';
import { retry, type Subscription, throwError, timeout, timer } from 'rxjs';
import { DIGEST_CRON, HUB, SHOP } from './settings';

/** Asks the reminder service for the digest's ticks. Every replica may: the same cron definition changes nothing. */
@Injectable()
export class DigestSchedule implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger(DigestSchedule.name);
  private registration?: Subscription;

  constructor(@Inject(SHOP) private readonly shop: ClientProxy) {}

  /** No silo may be up yet, so it keeps trying in the background. */
  onApplicationBootstrap(): void {
    const reminder = { type: 'notifier', key: 'staff', name: 'digest', cron: DIGEST_CRON };
    const delay = (error: { code?: string }): ReturnType<typeof timer> =>
      error.code === 'GRANARY_INVALID_SCHEDULE' ? throwError(() => error) : timer(1000);
    this.registration = this.shop
      .send<{ nextTickTime: string }>(`${HUB}.reminder.register`, reminder)
      .pipe(timeout(10_000), retry({ delay }))
      .subscribe({
        next: ({ nextTickTime }) => this.logger.log(`The next digest is due at ${nextTickTime}.`),
        error: ({ message }: Error) => this.logger.error(`DIGEST_CRON: ${message}`),
      });
  }

  onModuleDestroy(): void {
    this.registration?.unsubscribe();
  }
}
