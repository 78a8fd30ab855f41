export { Carriers } from './carriers.activities';
export { DeliveryUnpacker } from './delivery-unpacker.worker';
export { ProductCache } from './product-cache.worker';
export { ViewCounter } from './view-counter.worker';
export { WorkersModule } from './workers.module';
