import { Module } from '@nestjs/common';
import { Carriers } from './carriers.activities';
import { DeliveryUnpacker } from './delivery-unpacker.worker';
import { ProductCache } from './product-cache.worker';
import { ViewCounter } from './view-counter.worker';

/** Whichever process imports this hosts the workers and the activities: the worker app, or a shop that runs without NATS. */
@Module({ providers: [Carriers, DeliveryUnpacker, ProductCache, ViewCounter] })
export class WorkersModule {}
