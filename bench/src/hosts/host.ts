import { once } from 'node:events';
import { createServer } from 'node:http';
import { activityRuns } from './activity';

export const READY = 'The host is ready.';

export interface HostConfig {
  /** Given to a host that runs activities: where it says how many it has run. */
  tallyPort?: number;
}

/** The entry point of a host process: the other half of `Rig.host()`. */
export function runHost<Config>(start: (config: Config) => Promise<unknown>): void {
  const config = JSON.parse(process.argv[2]!) as Config & HostConfig;
  const tally = createServer((_request, response) => response.end(String(activityRuns())));
  const listening = config.tallyPort && once(tally.listen(config.tallyPort, '127.0.0.1'), 'listening');
  void Promise.all([start(config), listening]).then(() => console.log(READY));
}
