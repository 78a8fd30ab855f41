import { createInterface } from 'node:readline';
import { ROOT } from '../root';
import { freePort, LOOPBACK, Sandbox, waitUntilServing } from '../servers';
import { localEnvironment, type AppService } from './compose-file';

export interface App {
  name: string;
  pid?: number;
  url?: string;
  isRunning(): boolean;
  /** Stops it as Compose would: SIGTERM, then SIGKILL after its grace period. */
  stop(): Promise<void>;
}

export function log(name: string, line: string): void {
  console.log(`${name.padEnd(16)} | ${line}`);
}

/** Runs a service as a local process. It resolves once the service is healthy or, without HTTP, says that it is ready. */
export async function startApp(
  service: AppService,
  serverUrls: Map<string, string>,
  variables: Record<string, string>,
): Promise<App> {
  const { name, command, graceMs, healthPath } = service;
  const [program, ...args] = command;
  const port = service.port && (await freePort(service.port));
  // A GRANARY_DATABASE left in the shell must not turn a worker into a silo of some other database.
  const inherited = Object.keys(process.env).filter((variable) => variable.startsWith('GRANARY_'));
  const env = {
    ...Object.fromEntries(inherited.map((variable) => [variable, undefined])),
    ...localEnvironment(service, serverUrls, variables),
    ...(port && { HOST: LOOPBACK, PORT: String(port) }),
  };

  const sandbox = new Sandbox(name);
  const child = sandbox.spawn({ file: program === 'node' ? process.execPath : program, args, env, cwd: ROOT });
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', (line) => log(name, line));
  child.on('close', (code, signal) => log(name, `exited (${code ?? signal})`));

  const url = port ? `http://${LOOPBACK}:${port}` : undefined;
  await waitUntilServing(name, sandbox, () =>
    url && healthPath ? checkHealth(url + healthPath) : checkReady(sandbox.output),
  );
  return {
    name,
    pid: child.pid,
    url,
    isRunning: () => sandbox.running,
    stop: () => sandbox.end('SIGTERM', graceMs).then(() => sandbox.dispose()),
  };
}

function checkReady(output: string): void {
  if (!output.includes(' is ready')) throw new Error('it has not said that it is ready');
}

async function checkHealth(url: string): Promise<void> {
  const { ok, status } = await fetch(url, { signal: AbortSignal.timeout(5000) });
  if (!ok) throw new Error(`GET ${url} answered ${status}`);
}
