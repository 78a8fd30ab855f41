import { spawn, type ChildProcess, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';

export interface Command {
  file: string;
  args: string[];
  /** Added to this process's environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Default: the sandbox's folder. */
  cwd?: string;
  /** The user and group to run as. Only root may give one. */
  uid?: number;
}

export interface SandboxOptions {
  /** Where the folder is made. Default: the system's temporary folder. */
  parent?: string;
  /** A command that removes whatever else the sandbox's processes leave. */
  cleanUp?: string[];
}

const KEPT_OUTPUT_CHARS = 4000;

// Exit handlers run neither inside jest nor after `kill -9`, but a pipe closes however its owner ends.
// Each line on the pipe names the running process group, and an empty line says that there is none.
const JANITOR = `
  folder=$1; shift
  while read -r line; do group=$line; done
  if [ -n "$group" ]; then kill -s KILL -- "-$group"; sleep 1; fi
  "$@"
  rm -rf "$folder"`;

/** A temporary folder and one process at a time. Neither outlives the process that made them. */
export class Sandbox {
  readonly folder: string;
  /** The end of what the latest process printed. */
  output = '';
  private readonly janitor: ChildProcessByStdio<Writable, null, null>;
  private child?: ChildProcess;
  private disposal?: Promise<void>;

  constructor(name: string, { parent = tmpdir(), cleanUp = [] }: SandboxOptions = {}) {
    this.folder = mkdtempSync(join(parent, `granary-${name}-`));
    this.janitor = spawn('sh', ['-c', JANITOR, 'janitor', this.folder, ...cleanUp], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
  }

  get running(): boolean {
    return this.child !== undefined;
  }

  /** Starts a process in a group of its own, so that Ctrl-C leaves the order of stopping to the caller. */
  spawn({ file, args, env, uid, cwd = this.folder }: Command): ChildProcessByStdio<null, Readable, Readable> {
    if (this.child || this.disposal) throw new Error(`Cannot start ${file}: its sandbox is busy or disposed of.`);
    const child = spawn(file, args, {
      cwd,
      uid,
      gid: uid,
      env: { ...process.env, ...env },
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const record = (text: Buffer | Error): void => {
      this.output = (this.output + text.toString()).slice(-KEPT_OUTPUT_CHARS);
    };
    this.output = '';
    child.stdout.on('data', record);
    child.stderr.on('data', record);
    child.on('error', record);
    child.on('close', () => this.track(undefined));
    this.track(child);
    return child;
  }

  /** Runs a process to its end, and fails with its output unless it succeeds. */
  async run(command: Command): Promise<void> {
    const [code] = (await once(this.spawn(command), 'close')) as [number | null];
    if (code !== 0) throw new Error(`${command.file} failed:\n${this.output}`);
  }

  /** Signals the process, if there is one, and waits for its end. It is killed once `graceMs` have passed. */
  async end(signal: NodeJS.Signals, graceMs = 30_000): Promise<void> {
    const { child } = this;
    if (!child) return;
    const overdue = setTimeout(() => signalGroup(child, 'SIGKILL'), graceMs);
    signalGroup(child, signal);
    await new Promise((resolve) => child.once('close', resolve));
    clearTimeout(overdue);
  }

  /** Kills the process and removes the folder. Calling it again does no harm. */
  dispose(): Promise<void> {
    return (this.disposal ??= this.end('SIGKILL').then(async () => {
      this.janitor.stdin.end();
      await once(this.janitor, 'exit');
    }));
  }

  private track(child: ChildProcess | undefined): void {
    this.child = child;
    this.janitor.stdin.write(`${child?.pid ?? ''}\n`);
  }
}

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(-pid, signal);
  } catch (error) {
    // The group may have ended a moment before its 'close' event.
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
