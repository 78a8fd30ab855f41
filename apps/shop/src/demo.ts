// A tour of the shop, embedded, on a temporary SQLite file. It checks all that it shows.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exitOnFailure } from '@shop/common';
import { createShop } from './create-shop';
import { tourGrains, tourReminders, tourWorkers } from './demo/chapters';
import { tourApproval, tourCompensation, tourOrder, tourTracking } from './demo/patterns';
import { Tour } from './demo/tour';

async function main(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'granary-demo-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143));

  const settings = {
    hub: 'demo',
    database: `sqlite:${join(folder, 'shop.sqlite')}`,
    key: randomUUID(),
    host: '127.0.0.1',
    port: 0,
    cartLifetimeSeconds: 1,
    statementCron: '0 0 1 * *',
    orderTiming: { escalationMs: 500, decisionMs: 3600_000, trackingMs: 50 },
  };
  const tour = new Tour(async () => {
    const app = await createShop(settings, { logger: ['warn', 'error'] });
    await app.listen(settings.port, settings.host);
    return app;
  });

  await tour.start();
  const patterns = [tourOrder, tourTracking, tourCompensation, tourApproval];
  for (const chapter of [tourGrains, tourWorkers, tourReminders, ...patterns]) await chapter(tour);
  await tour.stop();
  console.log('\nThat is the tour. `npm start` runs this shop for you to try; its code is in apps/shop.');
}

main().catch(exitOnFailure);
