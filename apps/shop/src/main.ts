import { Logger } from '@nestjs/common';
import { exitOnFailure, stopOnSignals, thingsToTry } from '@shop/common';
import { createShop } from './create-shop';
import { readSettings } from './settings';

async function bootstrap(): Promise<void> {
  const settings = readSettings();
  const app = await createShop(settings);
  stopOnSignals(app);
  try {
    await app.listen(settings.port, settings.host);
  } catch (error) {
    // Leaving the hub spares the next start the wait for this one's lease.
    await app.close();
    throw error;
  }
  const url = await app.getUrl();
  Logger.log(`The shop is ready at ${url}`);
  if (!process.env.GRANARY_KEY)
    console.log(`\nThe management key is ${settings.key} until it stops. GRANARY_KEY sets a lasting one.`);
  if (!settings.nats) console.log(`\nIt runs embedded, and Ctrl-C stops it. Try:\n\n${thingsToTry(url).join('\n')}\n`);
}

bootstrap().catch(exitOnFailure);
