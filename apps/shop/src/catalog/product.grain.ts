import { NotFoundException, UsePipes } from '@nestjs/common';
import { type ProductApi, type ProductDetails, productDetails, ZodPipe } from '@shop/common';
import { ProductCache } from '@shop/worker';
import { Grain, GrainContext, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';

/** The truth about one SKU's name and price. Shoppers read it through `ProductCache`. */
@Grain('product')
export class Product implements ProductApi {
  constructor(
    @InjectState(() => null) private readonly state: GrainState<ProductDetails | null>,
    private readonly ctx: GrainContext,
  ) {}

  @GrainMethod({ readOnly: true })
  details(): ProductDetails {
    if (!this.state.value) throw new NotFoundException(`There is no product "${this.ctx.key}".`);
    return this.state.value;
  }

  @GrainMethod()
  @UsePipes(new ZodPipe(productDetails))
  async save(details: ProductDetails): Promise<ProductDetails> {
    this.state.set(details);
    // This goes out before the commit. That is safe, since a cache that reads again waits behind this turn.
    await this.ctx.grains.broadcast(ProductCache).drop(this.ctx.key);
    return details;
  }
}
