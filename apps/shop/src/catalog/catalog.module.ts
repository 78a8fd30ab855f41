import { Module } from '@nestjs/common';
import { CatalogController } from './catalog.controller';
import { Product } from './product.grain';
import { ViewTotal } from './view-total.grain';

@Module({ controllers: [CatalogController], providers: [Product, ViewTotal] })
export class CatalogModule {}
