export { DurableHttp, type HttpWaitOptions } from './durable-http';
export { GranaryErrorFilter } from './granary-error.filter';
export { GranaryHttpModule } from './granary-http.module';
export type { HttpManagementPayload } from './links';
export type { GranaryHttpOptions } from './options';
