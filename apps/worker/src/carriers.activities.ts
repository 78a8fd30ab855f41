import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { ParcelApi, ParcelStatus, Shipment } from '@shop/common';
import { Activity, type ActivityContext, Grains, NonRetryableError } from 'nestjs-granary';

const TARIFFS = {
  post: { baseCents: 300, unitCents: 100 },
  courier: { baseCents: 700, unitCents: 20 },
  freight: { baseCents: 1500, unitCents: 0 },
};

/** It passes for a quote, and is refused at booking. */
const UNKNOWN_POSTCODE = '00000';

const PATIENT = { timeout: '30s', retry: { attempts: 10, delay: '1s', maxDelay: '5m' } } as const;

/** Stands in for the carriers' APIs. An activity may do any I/O, and may run more than once. */
@Injectable()
export class Carriers {
  constructor(private readonly grains: Grains) {}

  /** Gives the price in cents. */
  @Activity('carriers.quote', PATIENT)
  quote({ carrier, units }: Shipment): number {
    const { baseCents, unitCents } = TARIFFS[carrier];
    return baseCents + units * unitCents;
  }

  /** Gives the tracking number. Every attempt has the same key, so a repeat books no second parcel. */
  @Activity('carriers.book', PATIENT)
  book({ carrier, address }: Shipment, { idempotencyKey }: ActivityContext): string {
    if (address.postcode === UNKNOWN_POSTCODE) throw new NonRetryableError(`There is no postcode ${address.postcode}.`);
    return `${carrier}-${createHash('sha256').update(idempotencyKey).digest('hex').slice(0, 16)}`;
  }

  @Activity('carriers.track', PATIENT)
  track(trackingNumber: string): Promise<ParcelStatus> {
    return this.grains.get<ParcelApi>('parcel', trackingNumber).status();
  }
}
