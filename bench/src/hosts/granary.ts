import { Counter, Echo, startGranary, type Addresses } from './granary-app';
import { runHost } from './host';

runHost((addresses: Addresses) => startGranary(addresses, [Echo, Counter]));
