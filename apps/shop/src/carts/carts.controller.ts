import { Body, Controller, Delete, Get, Put } from '@nestjs/common';
import { quantity, ZodPipe } from '@shop/common';
import { Grains } from 'nestjs-granary';
import { z } from 'zod';
import { IdParam } from '../id-param.decorator';
import { Cart, type PricedCart } from './cart.grain';

const lineBody = z.strictObject({ quantity });

@Controller('carts/:id')
export class CartsController {
  constructor(private readonly grains: Grains) {}

  @Get()
  show(@IdParam('id') id: string): Promise<PricedCart> {
    return this.grains.get(Cart, id).priced();
  }

  @Put('lines/:sku')
  setLine(
    @IdParam('id') id: string,
    @IdParam('sku') sku: string,
    @Body(new ZodPipe(lineBody)) { quantity }: z.infer<typeof lineBody>,
  ): Promise<PricedCart> {
    return this.grains.get(Cart, id).setLine({ sku, quantity });
  }

  @Delete('lines/:sku')
  removeLine(@IdParam('id') id: string, @IdParam('sku') sku: string): Promise<PricedCart> {
    return this.grains.get(Cart, id).removeLine(sku);
  }
}
