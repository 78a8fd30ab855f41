import type { GranaryOptions } from 'nestjs-granary';
import type { Part, Ran } from '../fixtures/flow-silo';
import { eventually } from '../support/eventually';
import type { SiloProcess } from '../support/silo-process';
import type { TestHub } from '../support/test-hub';

/** The processes of one hub, living and dead, and the activities that they have run. */
export class FlowCluster {
  private readonly processes: SiloProcess[] = [];

  constructor(
    readonly hub: TestHub,
    readonly options: GranaryOptions = { lease: '2s' },
  ) {}

  /** One that hosts no orchestrator is on NATS alone. */
  launch(parts: Part[], env: NodeJS.ProcessEnv = {}): SiloProcess {
    const options = { ...this.options, ...(!parts.includes('flows') && { database: undefined }) };
    const launched = this.hub.launch('flow-silo', options, { ...env, PARTS: parts.join() });
    this.processes.push(launched);
    return launched;
  }

  spawn(parts: Part[], env?: NodeJS.ProcessEnv): Promise<SiloProcess> {
    return this.launch(parts, env).ready();
  }

  get runs(): Ran[] {
    return this.processes.flatMap(runsOf);
  }
}

export function runsOf({ output }: SiloProcess): Ran[] {
  return [...output.matchAll(/^ran (.*)\n/gm)].map(([, json]) => JSON.parse(json!) as Ran);
}

export function untilRuns(silo: SiloProcess, count = 1): Promise<void> {
  return eventually(() => expect(runsOf(silo).length).toBeGreaterThanOrEqual(count), 30_000);
}
