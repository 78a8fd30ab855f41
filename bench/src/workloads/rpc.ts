import { inspect } from 'node:util';
import { KEYS, warmUpAndMeasure, type Workload } from './workload';

export interface Payload {
  key: string;
  n: number;
  text: string;
}

export interface EchoDriver {
  echo(key: string, payload: Payload): Promise<Payload>;
}

/** About what a payload's JSON takes beside its text. */
const FRAME_BYTES = 40;

export const rpc: Workload<EchoDriver> = (driver, settings) => {
  const text = 'x'.repeat(Math.max(0, settings.payloadBytes - FRAME_BYTES));
  return warmUpAndMeasure(async (n) => {
    const key = KEYS[n % KEYS.length]!;
    const reply = await driver.echo(key, { key, n, text });
    if (reply.key !== key || reply.n !== n || reply.text !== text) {
      throw new Error(`Wrong echo of call ${n} to ${key}: ${inspect(reply, { maxStringLength: 100 })}`);
    }
  }, settings);
};
