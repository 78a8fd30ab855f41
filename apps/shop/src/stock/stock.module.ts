import { Module } from '@nestjs/common';
import { StockController } from './stock.controller';
import { Stock } from './stock.grain';

@Module({ controllers: [StockController], providers: [Stock] })
export class StockModule {}
