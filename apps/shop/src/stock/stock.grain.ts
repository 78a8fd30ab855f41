import { ConflictException, UsePipes } from '@nestjs/common';
import { quantity, type StockApi, ZodPipe } from '@shop/common';
import { Grain, GrainContext, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';

export interface StockLevel {
  available: number;
}

/** The units of one SKU in the warehouse. */
@Grain('stock')
export class Stock implements StockApi {
  constructor(
    @InjectState(() => ({ available: 0 })) private readonly state: GrainState<StockLevel>,
    private readonly ctx: GrainContext,
  ) {}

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

  @GrainMethod()
  @UsePipes(new ZodPipe(quantity))
  reserve(units: number): void {
    const { available } = this.state.value;
    if (units > available) throw new ConflictException(`Only ${available} of "${this.ctx.key}" are in stock.`);
    this.state.set({ available: available - units });
  }
}
