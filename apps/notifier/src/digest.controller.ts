import { Controller, Inject, Logger } from '@nestjs/common';
import { ClientProxy, MessagePattern, Payload } from '@nestjs/microservices';
import { firstValueFrom, timeout } from 'rxjs';
import { HUB, SHOP } from './settings';

@Controller()
export class DigestController {
  private readonly logger = new Logger(DigestController.name);

  constructor(@Inject(SHOP) private readonly shop: ClientProxy) {}

  /** The reply acknowledges the tick. After a throw, it comes again. */
  @MessagePattern(`${HUB}.tick.notifier.staff.digest`)
  async sendDigest(@Payload() tick: { scheduledTime: string }): Promise<void> {
    const call = this.shop.send<number>(`${HUB}.grain.view-total.all.total`, { $args: [] });
    const views = await firstValueFrom(call.pipe(timeout(10_000)));
    // A real notifier would send an email here.
    this.logger.log(`Digest for ${tick.scheduledTime}: ${views} product view(s) so far.`);
  }
}
