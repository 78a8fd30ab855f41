import { ClientProxyFactory, Transport } from '@nestjs/microservices';
import { firstValueFrom } from 'rxjs';
import type { Rig } from '../rig';
import type { EchoDriver, Payload } from '../workloads';

export async function overNats(rig: Rig): Promise<EchoDriver> {
  const nats = await rig.nats();
  await rig.host('nest', { nats });
  return clientProxyDriver(rig, nats, () => 'echo');
}

export async function clientProxyDriver(
  rig: Rig,
  nats: string,
  patternOf: (key: string) => string,
): Promise<EchoDriver> {
  // Without `noAsyncTraces` the NATS client records a stack trace for every request.
  const options = { servers: [nats], noAsyncTraces: true };
  const client = ClientProxyFactory.create({ transport: Transport.NATS, options });
  await client.connect();
  rig.onStop(async () => {
    await client.close();
  });
  return { echo: (key, payload) => firstValueFrom(client.send<Payload>(patternOf(key), payload)) };
}
