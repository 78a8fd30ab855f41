import { UsePipes } from '@nestjs/common';
import { cents, quantity, ZodPipe } from '@shop/common';
import { Grain, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';
import { z } from 'zod';

const sale = z.strictObject({ units: quantity, cents });
export type Sale = z.infer<typeof sale>;

/** What has been sold of one SKU. Orders signal it and do not wait, and each signal counts exactly once. */
@Grain('sales')
export class Sales {
  constructor(@InjectState(() => ({ units: 0, cents: 0 })) private readonly state: GrainState<Sale>) {}

  @GrainMethod({ readOnly: true })
  total(): Sale {
    return this.state.value;
  }

  @GrainMethod()
  @UsePipes(new ZodPipe(sale))
  record({ units, cents }: Sale): void {
    this.state.update((total) => {
      total.units += units;
      total.cents += cents;
    });
  }
}
