import { DBOS } from '@dbos-inc/dbos-sdk';
import { launchDbos, QUEUE } from './dbos-app';
import { runHost } from './host';

runHost(async ({ url, pollMs }: { url: string; pollMs: number }) => {
  await launchDbos(url);
  await DBOS.registerQueue(QUEUE, { minPollingIntervalMs: pollMs });
});
