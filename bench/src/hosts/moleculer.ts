import { runHost } from './host';
import { echoService, startBroker } from './moleculer-app';

runHost(({ nats }: { nats: string }) => startBroker('host', [echoService], nats));
