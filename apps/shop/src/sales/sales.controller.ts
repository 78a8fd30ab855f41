import { Controller, Get } from '@nestjs/common';
import { Grains } from 'nestjs-granary';
import { IdParam } from '../id-param.decorator';
import { type Sale, Sales } from './sales.grain';

@Controller('sales/:sku')
export class SalesController {
  constructor(private readonly grains: Grains) {}

  @Get()
  total(@IdParam('sku') sku: string): Promise<Sale> {
    return this.grains.get(Sales, sku).total();
  }
}
