import { type DynamicModule, Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { WorkersModule } from '@shop/worker';
import { GranaryModule } from 'nestjs-granary';
import { AccountsModule } from './accounts/accounts.module';
import { CartsModule } from './carts/carts.module';
import { CatalogModule } from './catalog/catalog.module';
import { GranaryErrorFilter } from './granary-error.filter';
import { HealthController } from './health.controller';
import { ShopSettings } from './settings';
import { StockModule } from './stock/stock.module';

@Module({
  imports: [AccountsModule, CartsModule, CatalogModule, StockModule],
  controllers: [HealthController],
  providers: [{ provide: APP_FILTER, useClass: GranaryErrorFilter }],
})
export class ShopModule {
  /** On NATS, the workers and the reminder service are other processes. Without it, this one is all there is. */
  static forRoot(settings: ShopSettings): DynamicModule {
    const { hub, nats, database } = settings;
    return {
      module: ShopModule,
      global: true,
      imports: [
        GranaryModule.forRoot({ hub, nats, database, reminderService: !nats }),
        ...(nats ? [] : [WorkersModule]),
      ],
      providers: [{ provide: ShopSettings, useValue: settings }],
      exports: [ShopSettings],
    };
  }
}
