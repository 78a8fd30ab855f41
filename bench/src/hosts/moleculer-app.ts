import { ServiceBroker, type Context, type ServiceSchema } from 'moleculer';

export const echoService: ServiceSchema = { name: 'bench', actions: { echo: (ctx: Context) => ctx.params } };

/** A broker with everything optional turned off. Without `nats`, its calls stay in the process. */
export async function startBroker(nodeID: string, services: ServiceSchema[], nats?: string): Promise<ServiceBroker> {
  const broker = new ServiceBroker({
    nodeID,
    transporter: nats ? { type: 'NATS', options: { url: nats, noAsyncTraces: true } } : null,
    logger: false,
    metrics: false,
    tracing: false,
    validator: false,
    skipProcessEventRegistration: true,
  });
  for (const service of services) broker.createService(service);
  await broker.start();
  return broker;
}
