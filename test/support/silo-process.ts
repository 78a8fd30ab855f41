import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import type { GranaryOptions } from 'nestjs-granary';
import { ROOT } from '../../tools/root';
import { Sandbox } from '../../tools/servers';
import { eventually } from './eventually';

const FIXTURES = join(ROOT, 'dist/test/fixtures');

/** A compiled fixture in a process of its own. See `runSilo`. */
export class SiloProcess {
  /** All that it has printed. */
  output = '';
  readonly exited: Promise<number | NodeJS.Signals | null>;
  private readonly sandbox = new Sandbox('silo');
  private readonly child: ChildProcess;

  constructor(fixture: string, options: GranaryOptions, env: NodeJS.ProcessEnv = {}) {
    const child = (this.child = this.sandbox.spawn({
      file: process.execPath,
      args: [join(FIXTURES, `${fixture}.js`)],
      env: { ...env, SILO_OPTIONS: JSON.stringify(options) },
    }));
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text: Buffer) => (this.output += text.toString()));
    this.exited = new Promise((resolve) => child.once('close', (code, signal) => resolve(code ?? signal)));
  }

  get pid(): number {
    return this.child.pid!;
  }

  /** Fails with its output if it ends first. */
  async ready(): Promise<this> {
    await eventually(() => {
      if (this.sandbox.running && !this.output.includes('silo is ready')) throw new Error(`Not ready:\n${this.output}`);
    }, 40_000);
    if (!this.sandbox.running) throw new Error(`The silo ended:\n${this.output}`);
    return this;
  }

  signal(signal: NodeJS.Signals): void {
    this.child.kill(signal);
  }

  /** Has it close its app, and gives its exit code: it must end unaided. */
  stop(): Promise<number | NodeJS.Signals | null> {
    this.signal('SIGTERM');
    return this.exited;
  }

  kill(): Promise<void> {
    return this.sandbox.dispose();
  }
}
