// Runs the apps of docker-compose.yml as local processes, on throw-away NATS and MySQL servers.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { thingsToTry } from '@shop/common';
import { ROOT } from '../root';
import { createDatabase, startMysql, startNats } from '../servers';
import { log, startApp, type App } from './app';
import { readStages } from './compose-file';

async function main(): Promise<void> {
  const services = readStages(readFileSync(join(ROOT, 'docker-compose.yml'), 'utf8'));
  log('stack', 'Starting NATS and the database ...');
  const [nats, mysql] = await Promise.all([startNats({ preferredPort: 4222 }), startMysql()]);
  const databaseUrl = await createDatabase(mysql.adminUrl);
  const serverUrls = new Map([
    ['nats', nats.url],
    ['mysql', databaseUrl],
  ]);

  const variables = { GRANARY_KEY: randomBytes(32).toString('hex') };

  const stages: App[][] = [];
  for (const stage of services)
    stages.push(await Promise.all(stage.map((service) => startApp(service, serverUrls, variables))));
  const failed = stages.flat().filter((app) => !app.isRunning());
  if (failed.length > 0) throw new Error(`${failed.map(({ name }) => name).join(', ')} did not start.`);

  const interrupted = interruption();
  log('nats', nats.url);
  log('mysql', `${databaseUrl} (${mysql.version})`);
  for (const { name, pid, url } of stages.flat()) log(name, url ? `${url} (pid ${pid})` : `pid ${pid}`);
  const urlOf = (name: string): string => stages.flat().find((app) => app.name === name)!.url!;
  log('stack', 'Ready. Ctrl-C stops everything and deletes the data. Try writing to one shop and reading the other:');
  console.log(`\n${thingsToTry(urlOf('shop-1'), urlOf('shop-2')).join('\n')}\n`);
  log('stack', 'The gateway serves the management API, with a key that was made for this run:');
  console.log(`\n${gatewayCommands(urlOf('gateway'), variables.GRANARY_KEY).join('\n')}\n`);
  await interrupted;

  log('stack', 'Stopping ...');
  for (const stage of stages.toReversed()) await Promise.all(stage.map((app) => app.stop()));
  await Promise.all([nats.stop(), mysql.stop()]);
}

function gatewayCommands(url: string, key: string): string[] {
  const get = (path: string): string =>
    `curl -H 'authorization: Bearer ${key}' ${url}/runtime/webhooks/durabletask/${path}`;
  return [get('instances'), get('entities/account/alice')];
}

/** The handlers stay, because one Ctrl-C arrives twice: from the terminal and from npm. */
function interruption(): Promise<unknown> {
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

// If the start fails or is interrupted, exiting is enough: no sandbox outlives this process.
main().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
});
