// What the shop and the workers share. The workers call the shop's grains by name, and so never load their classes.
import { z } from 'zod';

/** An account's id or a SKU. */
export const identifier = z.string().regex(/^[\w-]{1,64}$/, 'expected 1 to 64 letters, digits, "_" and "-"');

/** Money is a whole number of cents. */
export const cents = z.int().positive().max(100_000_000);
export const quantity = z.int().positive().max(10_000);

export const productDetails = z.strictObject({ name: z.string().trim().min(1).max(200), priceCents: cents });
export type ProductDetails = z.infer<typeof productDetails>;

/** The grain `product`, by SKU. */
export interface ProductApi {
  details(): ProductDetails;
}

/** The grain `stock`, by SKU. */
export interface StockApi {
  receive(units: number): void;
}

/** The grain `view-total`, of which there is one. */
export interface ViewTotalApi {
  add(views: number): void;
}

export const VIEW_TOTAL_KEY = 'all';

export const CARRIERS = ['post', 'courier', 'freight'] as const;

export const address = z.strictObject({
  street: z.string().trim().min(1).max(200),
  postcode: z.string().trim().min(1).max(20),
});

export interface Shipment {
  carrier: (typeof CARRIERS)[number];
  address: z.infer<typeof address>;
  units: number;
}

export const parcelStatus = z.enum(['booked', 'in-transit', 'delivered']);
export type ParcelStatus = z.infer<typeof parcelStatus>;

/** The grain `parcel`, by tracking number. */
export interface ParcelApi {
  status(): ParcelStatus;
}
