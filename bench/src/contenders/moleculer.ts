import type { ServiceBroker } from 'moleculer';
import { echoService, startBroker } from '../hosts/moleculer-app';
import type { Rig } from '../rig';
import type { EchoDriver } from '../workloads';

const driverOf = (broker: ServiceBroker): EchoDriver => ({
  echo: (_key, payload) => broker.call('bench.echo', payload),
});

export async function overNats(rig: Rig): Promise<EchoDriver> {
  const nats = await rig.nats();
  await rig.host('moleculer', { nats });
  const broker = await startBroker('client', [], nats);
  await broker.waitForServices('bench', 10_000, 50);
  return driverOf(broker);
}

export async function inProcess(): Promise<EchoDriver> {
  return driverOf(await startBroker('local', [echoService]));
}
