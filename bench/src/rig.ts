import { join } from 'node:path';
import { READY } from './hosts/host';
import {
  createDatabase,
  freePort,
  LOOPBACK,
  Sandbox,
  startMysql,
  startNats,
  waitUntilServing,
  type Command,
} from './servers';

/** The servers and hosts of one trial: each a process of its own, started afresh. */
export class Rig {
  /** The database that was used, if any, for the report. */
  database?: string;
  private readonly stops: (() => Promise<void>)[] = [];
  private stopping = false;

  /** @param mysqld The program to use, rather than the first that is found. */
  constructor(private readonly mysqld?: string) {}

  async nats(): Promise<string> {
    const server = await startNats();
    this.onStop(() => server.stop());
    return server.url;
  }

  async mysql(): Promise<string> {
    const server = await startMysql({ program: this.mysqld });
    this.onStop(() => server.stop());
    this.database = server.version;
    return createDatabase(server.adminUrl);
  }

  /** Starts `hosts/<name>`, which hands `config` to the function that it gave to `runHost`. */
  host(name: string, config: object, env?: NodeJS.ProcessEnv): Promise<void> {
    const args = [join(__dirname, 'hosts', name), JSON.stringify(config)];
    return this.process(`${name}-host`, { file: process.execPath, args, env }, ({ output }) => {
      if (!output.includes(READY)) throw new Error('it is not ready');
    });
  }

  /** As `host`, for one that runs activities. Gives a function that asks it how many it has run. */
  async activityHost(name: string, config: object, env?: NodeJS.ProcessEnv): Promise<() => Promise<number>> {
    const tallyPort = await freePort();
    await this.host(name, { ...config, tallyPort }, env);
    return async () => Number(await (await fetch(`http://${LOOPBACK}:${tallyPort}`)).text());
  }

  /** Starts any program and waits until `probe` succeeds. Should it exit later, the trial fails. */
  async process(
    name: string,
    command: Command,
    probe: (sandbox: Sandbox) => unknown,
    sandbox = new Sandbox(name),
  ): Promise<void> {
    this.onStop(() => sandbox.dispose());
    const child = sandbox.spawn(command);
    await waitUntilServing(name, sandbox, () => probe(sandbox));
    child.on('close', () => {
      if (!this.stopping) throw new Error(`${name} exited:\n${sandbox.output}`);
    });
  }

  /** Stops run last first, so a client closes while its server is still there. */
  onStop(stop: () => Promise<void>): void {
    this.stops.push(stop);
  }

  async stop(): Promise<void> {
    this.stopping = true;
    for (const stop of this.stops.toReversed()) await stop();
  }
}
