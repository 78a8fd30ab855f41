import type { ProductApi, ProductDetails } from '@shop/common';
import { GrainContext, GrainMethod, type OnActivate, StatelessWorker } from 'nestjs-granary';

/** Keeps the reads of a popular product away from its one grain. Each activation has a copy of its own. */
@StatelessWorker('product-cache')
export class ProductCache implements OnActivate {
  private readonly products = new Map<string, ProductDetails>();

  constructor(private readonly ctx: GrainContext) {}

  onActivate(): void {
    // A broadcast can be lost. This bounds how long a stale price is shown then.
    this.ctx.registerTimer(() => this.products.clear(), { period: '1m' });
  }

  @GrainMethod()
  async details(sku: string): Promise<ProductDetails> {
    const details = this.products.get(sku) ?? (await this.ctx.grains.get<ProductApi>('product', sku).details());
    this.products.set(sku, details);
    return details;
  }

  /** It waits its turn, so it also drops what a read that was already under way brings back. */
  @GrainMethod()
  drop(sku: string): void {
    this.products.delete(sku);
  }
}
