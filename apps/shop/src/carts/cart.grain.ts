import { ConflictException, UsePipes } from '@nestjs/common';
import { identifier, type ProductDetails, quantity, ZodPipe } from '@shop/common';
import { ProductCache } from '@shop/worker';
import { Grain, GrainContext, GrainMethod, type GrainState, InjectState, type Remindable } from 'nestjs-granary';
import { z } from 'zod';
import { ShopSettings } from '../settings';

export const MAX_LINES = 50;

export const cartLine = z.strictObject({ sku: identifier, quantity });
export type CartLine = z.infer<typeof cartLine>;

export interface PricedCart {
  lines: (CartLine & ProductDetails)[];
  totalCents: number;
}

/** What an account means to buy. A cart that is left alone empties itself, even if it has left memory by then. */
@Grain('cart')
export class Cart implements Remindable {
  constructor(
    @InjectState(() => new Map()) private readonly quantities: GrainState<Map<string, number>>,
    private readonly ctx: GrainContext,
    private readonly settings: ShopSettings,
  ) {}

  @GrainMethod({ readOnly: true })
  async priced(): Promise<PricedCart> {
    const products = this.ctx.grains.get(ProductCache);
    const lines = await Promise.all(
      [...this.quantities.value].map(async ([sku, quantity]) => ({ sku, quantity, ...(await products.details(sku)) })),
    );
    return { lines, totalCents: lines.reduce((sum, line) => sum + line.quantity * line.priceCents, 0) };
  }

  /** A throw undoes the turn. So a product that cannot be priced leaves the cart and its expiry as they were. */
  @GrainMethod()
  @UsePipes(new ZodPipe(cartLine))
  setLine({ sku, quantity }: CartLine): Promise<PricedCart> {
    this.quantities.update((quantities) => void quantities.set(sku, quantity));
    if (this.quantities.value.size > MAX_LINES) throw new ConflictException(`A cart has at most ${MAX_LINES} lines.`);
    return this.afterChange();
  }

  @GrainMethod()
  @UsePipes(new ZodPipe(identifier))
  removeLine(sku: string): Promise<PricedCart> {
    this.quantities.update((quantities) => void quantities.delete(sku));
    return this.afterChange();
  }

  receiveReminder(): void {
    this.quantities.clear();
  }

  private async afterChange(): Promise<PricedCart> {
    await this.ctx.registerOrUpdateReminder('expiry', { dueTime: `${this.settings.cartLifetimeSeconds}s` });
    return this.priced();
  }
}
