import { Body, Controller, Get, Put } from '@nestjs/common';
import { type ProductDetails, productDetails, VIEW_TOTAL_KEY, ZodPipe } from '@shop/common';
import { ProductCache, ViewCounter } from '@shop/worker';
import { Grains } from 'nestjs-granary';
import { IdParam } from '../id-param.decorator';
import { Product } from './product.grain';
import { ViewTotal } from './view-total.grain';

@Controller()
export class CatalogController {
  constructor(private readonly grains: Grains) {}

  @Get('products/:sku')
  async show(@IdParam('sku') sku: string): Promise<ProductDetails> {
    const details = await this.grains.get(ProductCache).details(sku);
    await this.grains.get(ViewCounter).count();
    return details;
  }

  @Put('products/:sku')
  save(@IdParam('sku') sku: string, @Body(new ZodPipe(productDetails)) body: ProductDetails): Promise<ProductDetails> {
    return this.grains.get(Product, sku).save(body);
  }

  @Get('views')
  async views(): Promise<{ views: number }> {
    return { views: await this.grains.get(ViewTotal, VIEW_TOTAL_KEY).total() };
  }
}
