import { Body, Controller, Put } from '@nestjs/common';
import { parcelStatus, ZodPipe } from '@shop/common';
import { Grains } from 'nestjs-granary';
import { z } from 'zod';
import { IdParam } from '../id-param.decorator';
import { Parcel } from './parcel.grain';

const scanBody = z.strictObject({ status: parcelStatus });
type ScanBody = z.infer<typeof scanBody>;

/** Lets you play the carrier. */
@Controller('parcels/:number')
export class ParcelsController {
  constructor(private readonly grains: Grains) {}

  @Put()
  async scan(@IdParam('number') number: string, @Body(new ZodPipe(scanBody)) body: ScanBody): Promise<ScanBody> {
    await this.grains.get(Parcel, number).scan(body.status);
    return body;
  }
}
