import { address, identifier } from '@shop/common';
import { z } from 'zod';
import { cartLine, MAX_LINES } from '../carts/cart.grain';
import type { OrderTiming } from '../settings';

export const order = z.strictObject({ accountId: identifier, address, lines: z.array(cartLine).min(1).max(MAX_LINES) });
export type Order = z.infer<typeof order>;

/** The settings travel in the input, so that a replay sees those that the order began with. */
export interface CheckoutInput {
  order: Order;
  timing: OrderTiming;
}

export type OrderOutcome =
  | { stage: 'shipped'; totalCents: number; carrier: string; trackingNumber: string }
  | { stage: 'refused'; reason: string };

// An order's id has no ":", so these never collide.
export const checkoutId = (orderId: string): string => `order-${orderId}`;
export const approvalId = (checkout: string): string => `${checkout}:approval`;
export const trackingId = (checkout: string): string => `${checkout}:tracking`;
