import type { NatsOptions } from '@nestjs/microservices';

/** Subjects carry the hub's name in lower case. */
export const HUB = (process.env.GRANARY_HUB || 'shop').toLowerCase();
export const DIGEST_CRON = process.env.DIGEST_CRON || '* * * * *';

/** The token of the `ClientProxy`. */
export const SHOP = Symbol('shop');

export function natsOptions(): NatsOptions['options'] {
  const servers = process.env.GRANARY_NATS;
  if (!servers) throw new Error('GRANARY_NATS: must be set, such as to nats://127.0.0.1:4222');
  return { servers: servers.split(',').map((server) => server.trim()), maxReconnectAttempts: -1 };
}
