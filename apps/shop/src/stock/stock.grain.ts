import { UsePipes } from '@nestjs/common';
import { quantity, type StockApi, ZodPipe } from '@shop/common';
import { Grain, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';

export interface StockLevel {
  available: number;
}

/** The units of one SKU in the warehouse. */
@Grain('stock')
export class Stock implements StockApi {
  constructor(@InjectState(() => ({ available: 0 })) private readonly state: GrainState<StockLevel>) {}

  @GrainMethod({ readOnly: true })
  level(): StockLevel {
    return this.state.value;
  }

  @GrainMethod()
  @UsePipes(new ZodPipe(quantity))
  receive(units: number): void {
    this.state.update((stock) => {
      stock.available += units;
    });
  }
}
