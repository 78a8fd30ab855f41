import { randomUUID } from 'node:crypto';
import execa from 'execa';
import { LOOPBACK } from './ports';
import { Sandbox } from './sandbox';
import type { Recipe } from './server';

export interface Container {
  image: string;
  /** The server listens on this port in the container, and is published under it on loopback. */
  port: number;
  /** The server's arguments. It may keep files in `folder`, which the container sees under the same path. */
  args: (folder: string) => string[];
  env?: Record<string, string>;
}

/** The last resort. If no engine answers either, it fails with `advice` and with why there is no local program. */
export async function inDocker(container: Container, advice: string, noProgram: Error): Promise<Recipe> {
  const { failed } = await execa('docker', ['info'], { reject: false, timeout: 15_000 });
  if (failed) throw new Error(`${advice}, or start Docker.\n${noProgram.message}`, { cause: noProgram });

  const { image, port, args, env = {} } = container;
  const name = `granary-${randomUUID()}`;
  const sandbox = new Sandbox('docker', { cleanUp: ['docker', 'rm', '--force', '--volumes', name] });
  const options = [
    `--name=${name}`,
    `--publish=${LOOPBACK}:${port}:${port}`,
    `--volume=${sandbox.folder}:${sandbox.folder}:ro`,
    ...Object.keys(env).map((variable) => `--env=${variable}`),
  ];
  return {
    sandbox,
    prepare: { file: 'docker', args: ['create', ...options, image, ...args(sandbox.folder)], env },
    serve: { file: 'docker', args: ['start', '--attach', name] },
    signal: (signal) => execa('docker', signal === 'SIGKILL' ? ['kill', name] : ['stop', name]),
  };
}
