import { once } from 'node:events';
import { createServer } from 'node:http2';
import {
  createEndpointHandler,
  object,
  RestatePromise,
  service,
  workflow,
  type Context,
  type ObjectContext,
} from '@restatedev/restate-sdk';
import type { Chain } from '../workloads';
import { addOne, sum } from './activity';
import { runHost } from './host';

// The SDK needs this, and Node 20 lacks it: calls would hang while the server retries them.
(Promise as { withResolvers?: () => object }).withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};

const read = async (ctx: ObjectContext): Promise<number> => (await ctx.get<number>('count')) ?? 0;

async function increment(ctx: ObjectContext): Promise<number> {
  const count = ((await ctx.get<number>('count')) ?? 0) + 1;
  ctx.set('count', count);
  return count;
}

async function chain(ctx: Context, { from, steps }: Chain): Promise<number> {
  for (let step = 0; step < steps; step++) from = await ctx.run('addOne', () => addOne(from));
  return from;
}

async function fanout(ctx: Context, width: number): Promise<number> {
  return sum(await RestatePromise.all(Array.from({ length: width }, (_, n) => ctx.run('addOne', () => addOne(n)))));
}

// The SDK's own `serve()` listens on every interface.
runHost(({ host, port }: { host: string; port: number }) => {
  const services = [
    object({ name: 'counter', handlers: { increment, read } }),
    service({ name: 'flows', handlers: { chain, fanout } }),
    workflow({ name: 'chain', handlers: { run: chain } }),
    workflow({ name: 'fanout', handlers: { run: fanout } }),
  ];
  const server = createServer({ maxSessionMemory: 1000 }, createEndpointHandler({ services }));
  return once(server.listen(port, host), 'listening');
});
