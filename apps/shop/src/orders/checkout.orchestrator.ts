import { CARRIERS, type Shipment } from '@shop/common';
import { Carriers } from '@shop/worker';
import { type OrchestrationContext, Orchestrator, TaskFailedError } from 'nestjs-granary';
import { Account } from '../accounts/account.grain';
import { Product } from '../catalog/product.grain';
import { Sales } from '../sales/sales.grain';
import { Stock } from '../stock/stock.grain';
import { Approval } from './approval.orchestrator';
import { approvalId, type CheckoutInput, type Order, type OrderOutcome, trackingId } from './order';
import { Saga, type Steps } from './saga';
import { Tracking } from './tracking.orchestrator';

/** It decides which steps are taken, so changing it calls for a new `version`. */
const APPROVAL_OVER_CENTS = 100_000;

/** Takes an order from its price to its parcel. An order that does not ship leaves stock and money as they were. */
@Orchestrator('checkout')
export class Checkout {
  *run(ctx: OrchestrationContext, input: CheckoutInput): Steps<OrderOutcome> {
    const saga = new Saga(ctx);
    try {
      return yield* this.fulfil(ctx, saga, input);
    } catch (error) {
      yield* saga.compensate();
      // A refusal is a result. As a failure it could be rewound, and would then ship what has been refunded.
      if (error instanceof TaskFailedError) return { stage: 'refused', reason: error.cause.message };
      throw error;
    }
  }

  private *fulfil(ctx: OrchestrationContext, saga: Saga, { order, timing }: CheckoutInput): Steps<OrderOutcome> {
    const lines = yield* this.price(ctx, order);
    const { shipment, priceCents } = yield* this.cheapestShipment(ctx, order);
    const totalCents = lines.reduce((sum, line) => sum + line.cents, priceCents);

    if (totalCents > APPROVAL_OVER_CENTS) {
      // It is an instance of its own, so the links that the customer has cannot decide it.
      const request = { subject: `${ctx.instanceId} over ${totalCents} cents`, timing };
      const { verdict } = yield* ctx.callSubOrchestrator(Approval, request, approvalId(ctx.instanceId));
      if (verdict !== 'approved') return { stage: 'refused', reason: `The approval was ${verdict}.` };
    }

    // An entity call takes effect exactly once, so neither the stock nor the money needs an idempotency key.
    yield* ctx.Task.all(
      lines.map(({ sku, quantity }) => {
        const stock = ctx.entity(Stock, sku);
        return saga.step(stock.reserve(quantity), () => stock.receive(quantity));
      }),
    );
    const account = ctx.entity(Account, order.accountId);
    yield* saga.step(account.withdraw(totalCents), () => account.deposit(totalCents));
    // A booking cannot be undone, so it comes last, and from here on a cancel is too late.
    const trackingNumber = yield* saga.uncancelable(ctx.activities(Carriers).book(shipment));

    for (const { sku, quantity, cents } of lines) ctx.signal(Sales, sku).record({ units: quantity, cents });
    const watch = { trackingNumber, accountId: order.accountId, shortestMs: timing.trackingMs };
    ctx.callSubOrchestrator(Tracking, watch, { instanceId: trackingId(ctx.instanceId), detached: true });
    return { stage: 'shipped', totalCents, carrier: shipment.carrier, trackingNumber };
  }

  private *price(ctx: OrchestrationContext, { lines }: Order): Steps<(Order['lines'][number] & { cents: number })[]> {
    const products = yield* ctx.Task.all(lines.map(({ sku }) => ctx.entity(Product, sku).details()));
    return lines.map((line, index) => ({ ...line, cents: line.quantity * products[index]!.priceCents }));
  }

  /** Fans out to all the carriers at once, and in to the lowest quote. */
  private *cheapestShipment(
    ctx: OrchestrationContext,
    { address, lines }: Order,
  ): Steps<{ shipment: Shipment; priceCents: number }> {
    const units = lines.reduce((sum, { quantity }) => sum + quantity, 0);
    const shipments = CARRIERS.map((carrier) => ({ carrier, address, units }));
    const quotes = yield* ctx.Task.all(shipments.map((shipment) => ctx.activities(Carriers).quote(shipment)));
    const priceCents = Math.min(...quotes);
    return { shipment: shipments[quotes.indexOf(priceCents)]!, priceCents };
  }
}
