import { Module } from '@nestjs/common';
import { DeliveryUnpacker } from './delivery-unpacker.worker';
import { ProductCache } from './product-cache.worker';
import { ViewCounter } from './view-counter.worker';

/** Whichever process imports this hosts the workers: the worker app, or a shop that runs without NATS. */
@Module({ providers: [DeliveryUnpacker, ProductCache, ViewCounter] })
export class WorkersModule {}
