import { randomInt } from 'node:crypto';
import getPort from 'get-port';

export const LOOPBACK = '127.0.0.1';

/** A free loopback port: `preferred`, if that is free. */
export function freePort(preferred?: number): Promise<number> {
  // Below the ephemeral range, where an outgoing connection could take the port while its server restarts.
  const candidates = Array.from({ length: 20 }, () => randomInt(10_000, 32_000));
  return getPort({ host: LOOPBACK, port: preferred ? [preferred, ...candidates] : candidates });
}
