import { Logger } from '@nestjs/common';

/** Writes through whichever logger the app has given to Nest. */
export const log = new Logger('Granary');
