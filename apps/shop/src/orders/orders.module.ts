import { Module } from '@nestjs/common';
import { Approval } from './approval.orchestrator';
import { Checkout } from './checkout.orchestrator';
import { OrdersController } from './orders.controller';
import { Tracking } from './tracking.orchestrator';

@Module({ controllers: [OrdersController], providers: [Approval, Checkout, Tracking] })
export class OrdersModule {}
