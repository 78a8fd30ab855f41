import retry from 'async-retry';
import type { Command, Sandbox } from './sandbox';

/** A throw-away server on loopback. It ends, and its data goes, with the process that started it at the latest. */
export interface Server {
  readonly port: number;
  /** Ends the server for good and deletes its data. */
  stop(): Promise<void>;
  /** Crashes the server, as `kill -9` does. Its data stays for `restart()`. */
  kill(): Promise<void>;
  /** Shuts the server down cleanly if it runs, then starts it on the same port and data and waits until it serves. */
  restart(): Promise<void>;
}

/** How one server is run, be it a local program or a container. */
export interface Recipe {
  sandbox: Sandbox;
  /** Runs once, before the first start. */
  prepare?: Command;
  /** Runs for as long as the server does. */
  serve: Command;
  /** Needed where `serve` is only attached to the server, so that signalling it would not do. */
  signal?: (signal: NodeJS.Signals) => Promise<unknown>;
}

const START_TIMEOUT_MS = 120_000;

/** Starts a server and resolves once `probe` succeeds. */
export async function launch(recipe: Recipe, port: number, probe: () => Promise<unknown>): Promise<Server> {
  const { sandbox, prepare, serve } = recipe;

  async function start(): Promise<void> {
    sandbox.spawn(serve);
    await waitUntilServing(serve.file, sandbox, probe);
  }

  async function end(signal: NodeJS.Signals): Promise<void> {
    if (sandbox.running) await recipe.signal?.(signal);
    await sandbox.end(signal);
  }

  try {
    if (prepare) await sandbox.run(prepare);
    await start();
  } catch (error) {
    await sandbox.dispose();
    throw error;
  }
  return {
    port,
    stop: () => sandbox.dispose(),
    kill: () => end('SIGKILL'),
    restart: () => end('SIGTERM').then(start),
  };
}

/** Tries `probe` until it succeeds. If the sandbox's process exits first, this fails at once with its output. */
export async function waitUntilServing(name: string, sandbox: Sandbox, probe: () => unknown): Promise<void> {
  const attempt = async (giveUp: (error: Error) => void): Promise<void> => {
    if (sandbox.running) await probe();
    else giveUp(new Error('it exited'));
  };
  try {
    await retry(attempt, { forever: true, factor: 1, minTimeout: 50, maxRetryTime: START_TIMEOUT_MS });
  } catch (cause) {
    throw new Error(`${name} did not start (${String(cause)}):\n${sandbox.output}`, { cause });
  }
}
