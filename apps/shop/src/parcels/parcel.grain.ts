import { UsePipes } from '@nestjs/common';
import { type ParcelApi, type ParcelStatus, parcelStatus, ZodPipe } from '@shop/common';
import { Grain, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';

/** Stands in for a carrier's record of one parcel. Like a real carrier, it tells nobody of a change. */
@Grain('parcel')
export class Parcel implements ParcelApi {
  constructor(@InjectState(() => 'booked') private readonly state: GrainState<ParcelStatus>) {}

  @GrainMethod({ readOnly: true })
  status(): ParcelStatus {
    return this.state.value;
  }

  @GrainMethod()
  @UsePipes(new ZodPipe(parcelStatus))
  scan(status: ParcelStatus): void {
    this.state.set(status);
  }
}
