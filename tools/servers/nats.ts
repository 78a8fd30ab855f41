import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { inDocker } from './docker';
import { freePort, LOOPBACK } from './ports';
import { findProgram } from './programs';
import { Sandbox } from './sandbox';
import { launch, type Recipe, type Server } from './server';

export interface NatsOptions {
  /** Used if it is free. */
  preferredPort?: number;
  /** The text of a configuration file, such as `max_payload: 4096`. */
  config?: string;
}

export interface NatsServer extends Server {
  readonly url: string;
}

export async function startNats({ preferredPort, config = '' }: NatsOptions = {}): Promise<NatsServer> {
  const program = await findProgram(['nats-server'], ['nats-server']);
  const port = await freePort(preferredPort);
  const args = (folder: string): string[] => {
    const file = join(folder, 'nats.conf');
    writeFileSync(file, `port: ${port}\n${config}\n`);
    return ['--config', file];
  };

  let recipe: Recipe;
  if (program instanceof Error) {
    recipe = await inDocker({ image: 'nats:2.11-alpine', port, args }, 'Put nats-server on PATH', program);
  } else {
    const sandbox = new Sandbox('nats');
    recipe = { sandbox, serve: { ...program, args: ['--addr', LOOPBACK, ...args(sandbox.folder)] } };
  }
  return { ...(await launch(recipe, port, () => greeting(port))), url: `nats://${LOOPBACK}:${port}` };
}

/** A server greets before any login or TLS, so this works whatever the configuration. */
async function greeting(port: number): Promise<void> {
  const socket = connect(port, LOOPBACK);
  try {
    await once(socket, 'data', { signal: AbortSignal.timeout(1000) });
  } finally {
    socket.destroy();
  }
}
