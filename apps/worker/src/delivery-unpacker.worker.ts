import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { BadRequestException, PayloadTooLargeException, UsePipes } from '@nestjs/common';
import { identifier, quantity, type StockApi, ZodPipe } from '@shop/common';
import { GrainContext, GrainMethod, StatelessWorker } from 'nestjs-granary';
import { z } from 'zod';

/** A kilobyte of gzip can unpack to a megabyte. */
const MAX_UNPACKED_BYTES = 1024 * 1024;

const deliveries = new ZodPipe(z.array(z.strictObject({ id: identifier, sku: identifier, units: quantity })));

/** Unpacks the warehouse's gzipped events, which arrive on `<hub>.grain.delivery-unpacker.0.unpack`, and routes them. */
@StatelessWorker('delivery-unpacker', { maxLocalWorkers: 4 })
export class DeliveryUnpacker {
  constructor(private readonly ctx: GrainContext) {}

  /** Resolves once all are stored. After a failure, send the batch again: a repeated id is dropped for 10 minutes. */
  @GrainMethod()
  @UsePipes(new ZodPipe(z.instanceof(Buffer, { error: 'expected gzipped bytes' })))
  async unpack(batch: Buffer): Promise<{ accepted: number }> {
    const events = deliveries.transform(await readJson(batch));
    await Promise.all(
      events.map(({ id, sku, units }) => this.ctx.grains.signal<StockApi>('stock', sku, { id }).receive(units)),
    );
    return { accepted: events.length };
  }
}

async function readJson(batch: Buffer): Promise<unknown> {
  try {
    return JSON.parse((await promisify(gunzip)(batch, { maxOutputLength: MAX_UNPACKED_BYTES })).toString());
  } catch (cause) {
    throw (cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE'
      ? new PayloadTooLargeException(`The batch unpacks to more than ${MAX_UNPACKED_BYTES} bytes.`)
      : new BadRequestException('The batch is not gzipped JSON.', { cause });
  }
}
