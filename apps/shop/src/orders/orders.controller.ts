import type { ServerResponse } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { Body, ConflictException, Controller, Get, HttpCode, HttpStatus, Post, Put, Res } from '@nestjs/common';
import { ZodPipe } from '@shop/common';
import { DurableClient } from 'nestjs-granary';
import { DurableHttp } from 'nestjs-granary/http';
import { z } from 'zod';
import { IdParam } from '../id-param.decorator';
import { ShopSettings } from '../settings';
import { DECISION_EVENT } from './approval.orchestrator';
import { Checkout } from './checkout.orchestrator';
import { approvalId, checkoutId, type CheckoutInput, type Order, order, trackingId } from './order';

const decisionBody = z.strictObject({ approved: z.boolean() });

@Controller('orders/:id')
export class OrdersController {
  constructor(
    private readonly client: DurableClient,
    private readonly http: DurableHttp,
    private readonly settings: ShopSettings,
  ) {}

  /** The caller picks the id, so a request whose answer was lost can be sent again without paying twice. */
  @Put()
  async place(
    @IdParam('id') id: string,
    @Body(new ZodPipe(order)) body: Order,
    @Res() response: ServerResponse,
  ): Promise<void> {
    const input = { order: body, timing: this.settings.orderTiming };
    const instanceId = await this.client.startNew(Checkout, { instanceId: checkoutId(id), input, ifExists: 'return' });
    const stored = (await this.client.getStatus(instanceId)).input as CheckoutInput;
    if (!isDeepStrictEqual(stored.order, body)) throw new ConflictException(`Another order has the id "${id}".`);
    await this.http.createCheckStatusResponse(response, instanceId);
  }

  @Get()
  show(@IdParam('id') id: string): Promise<unknown> {
    return this.progressOf(checkoutId(id));
  }

  @Post('cancellation')
  @HttpCode(HttpStatus.ACCEPTED)
  async cancel(@IdParam('id') id: string): Promise<{ accepted: true }> {
    await this.client.cancel(checkoutId(id), 'The customer has asked for it.');
    return { accepted: true };
  }

  @Get('approval')
  approval(@IdParam('id') id: string): Promise<unknown> {
    return this.progressOf(approvalId(checkoutId(id)));
  }

  @Post('approval')
  @HttpCode(HttpStatus.ACCEPTED)
  async decide(
    @IdParam('id') id: string,
    @Body(new ZodPipe(decisionBody)) { approved }: z.infer<typeof decisionBody>,
  ): Promise<{ accepted: true }> {
    await this.client.raiseEvent(approvalId(checkoutId(id)), DECISION_EVENT, approved);
    return { accepted: true };
  }

  @Get('tracking')
  tracking(@IdParam('id') id: string): Promise<unknown> {
    return this.progressOf(trackingId(checkoutId(id)));
  }

  private async progressOf(instanceId: string): Promise<unknown> {
    const { runtimeStatus, output, customStatus } = await this.client.getStatus(instanceId, { showInput: false });
    if (runtimeStatus === 'Completed') return output;
    return runtimeStatus === 'Running' && customStatus ? customStatus : { runtimeStatus };
  }
}
