export {
  address,
  CARRIERS,
  cents,
  identifier,
  type ParcelApi,
  type ParcelStatus,
  parcelStatus,
  type ProductApi,
  type ProductDetails,
  productDetails,
  quantity,
  type Shipment,
  type StockApi,
  VIEW_TOTAL_KEY,
  type ViewTotalApi,
} from './contracts';
export { hubVariables, readEnvironment } from './environment';
export { exitOnFailure, runService, stopOnSignals } from './process';
export { thingsToTry } from './things-to-try';
export { ZodPipe } from './zod.pipe';
