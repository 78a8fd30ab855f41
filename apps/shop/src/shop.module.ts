import { type DynamicModule, Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { WorkersModule } from '@shop/worker';
import { GranaryModule } from 'nestjs-granary';
import { GranaryErrorFilter, GranaryHttpModule } from 'nestjs-granary/http';
import { AccountsModule } from './accounts/accounts.module';
import { CartsModule } from './carts/carts.module';
import { CatalogModule } from './catalog/catalog.module';
import { HealthController } from './health.controller';
import { LocalNotifications } from './orders/notifications';
import { OrdersModule } from './orders/orders.module';
import { ParcelsModule } from './parcels/parcels.module';
import { SalesModule } from './sales/sales.module';
import { ShopSettings } from './settings';
import { StockModule } from './stock/stock.module';

@Module({
  imports: [AccountsModule, CartsModule, CatalogModule, OrdersModule, ParcelsModule, SalesModule, StockModule],
  controllers: [HealthController],
  providers: [{ provide: APP_FILTER, useClass: GranaryErrorFilter }],
})
export class ShopModule {
  /** On NATS, the workers, the notifier and the reminder service are other processes. Without it, this one is all there is. */
  static forRoot(settings: ShopSettings): DynamicModule {
    const { hub, nats, database, key } = settings;
    return {
      module: ShopModule,
      global: true,
      imports: [
        GranaryModule.forRoot({ hub, nats, database, reminderService: !nats }),
        GranaryHttpModule.forRoot({ key }),
        ...(nats ? [] : [WorkersModule]),
      ],
      providers: [{ provide: ShopSettings, useValue: settings }, ...(nats ? [] : [LocalNotifications])],
      exports: [ShopSettings],
    };
  }
}
