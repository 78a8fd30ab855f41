import { randomBytes } from 'node:crypto';
import { hubVariables, readEnvironment } from '@shop/common';
import { z } from 'zod';

/** How long an order's steps wait. */
export interface OrderTiming {
  /** For the manager's decision, before the director is asked. */
  readonly escalationMs: number;
  /** For a decision after that. */
  readonly decisionMs: number;
  /** Between two checks on a parcel that has just moved. */
  readonly trackingMs: number;
}

export abstract class ShopSettings {
  abstract readonly hub: string;
  abstract readonly nats?: string;
  abstract readonly database?: string;
  /** Opens the management API, and signs the links to orders. */
  abstract readonly key: string;
  abstract readonly host: string;
  abstract readonly port: number;
  /** How long a cart is kept after its last change. */
  abstract readonly cartLifetimeSeconds: number;
  abstract readonly statementCron: string;
  abstract readonly orderTiming: OrderTiming;
}

const DAY_MS = 24 * 3600_000;
const positive = z.coerce.number().int().positive();

const variables = hubVariables.partial({ GRANARY_NATS: true, GRANARY_DATABASE: true }).extend({
  GRANARY_KEY: z.string().optional(),
  HOST: z.string().default('127.0.0.1'),
  PORT: z.coerce.number().int().min(0).max(65_535).default(3000),
  CART_LIFETIME_SECONDS: positive.default(1800),
  STATEMENT_CRON: z.string().default('0 0 1 * *'),
  APPROVAL_ESCALATION_MS: positive.default(DAY_MS),
  APPROVAL_DECISION_MS: positive.default(3 * DAY_MS),
  TRACKING_INTERVAL_MS: positive.default(15_000),
});

export function readSettings(): ShopSettings {
  const env = readEnvironment(variables);
  // A link that one shop has signed must work at the others.
  if (env.GRANARY_NATS && !env.GRANARY_KEY) throw new Error('GRANARY_KEY: must be set, and be the same for all shops');
  return {
    hub: env.GRANARY_HUB,
    nats: env.GRANARY_NATS,
    database: env.GRANARY_DATABASE,
    key: env.GRANARY_KEY ?? randomBytes(16).toString('hex'),
    host: env.HOST,
    port: env.PORT,
    cartLifetimeSeconds: env.CART_LIFETIME_SECONDS,
    statementCron: env.STATEMENT_CRON,
    orderTiming: {
      escalationMs: env.APPROVAL_ESCALATION_MS,
      decisionMs: env.APPROVAL_DECISION_MS,
      trackingMs: env.TRACKING_INTERVAL_MS,
    },
  };
}
