import { Body, Controller, Get, HttpCode, HttpStatus, Post } from '@nestjs/common';
import { DeliveryUnpacker } from '@shop/worker';
import { Grains } from 'nestjs-granary';
import { IdParam } from '../id-param.decorator';
import { Stock, type StockLevel } from './stock.grain';

@Controller()
export class StockController {
  constructor(private readonly grains: Grains) {}

  @Get('stock/:sku')
  level(@IdParam('sku') sku: string): Promise<StockLevel> {
    return this.grains.get(Stock, sku).level();
  }

  /** For a warehouse that is not on NATS. The worker checks the batch. */
  @Post('deliveries')
  @HttpCode(HttpStatus.ACCEPTED)
  receive(@Body() batch: Buffer): Promise<{ accepted: number }> {
    return this.grains.get(DeliveryUnpacker).unpack(batch);
  }
}
