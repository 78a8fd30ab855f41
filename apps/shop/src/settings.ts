import { hubVariables, readEnvironment } from '@shop/common';
import { z } from 'zod';

export abstract class ShopSettings {
  abstract readonly hub: string;
  abstract readonly nats?: string;
  abstract readonly database?: string;
  abstract readonly host: string;
  abstract readonly port: number;
  /** How long a cart is kept after its last change. */
  abstract readonly cartLifetimeSeconds: number;
  abstract readonly statementCron: string;
}

const variables = hubVariables.partial({ GRANARY_NATS: true, GRANARY_DATABASE: true }).extend({
  HOST: z.string().default('127.0.0.1'),
  PORT: z.coerce.number().int().min(0).max(65_535).default(3000),
  CART_LIFETIME_SECONDS: z.coerce.number().int().positive().default(1800),
  STATEMENT_CRON: z.string().default('0 0 1 * *'),
});

export function readSettings(): ShopSettings {
  const env = readEnvironment(variables);
  return {
    hub: env.GRANARY_HUB,
    nats: env.GRANARY_NATS,
    database: env.GRANARY_DATABASE,
    host: env.HOST,
    port: env.PORT,
    cartLifetimeSeconds: env.CART_LIFETIME_SECONDS,
    statementCron: env.STATEMENT_CRON,
  };
}
