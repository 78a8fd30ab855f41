import { DBOS } from '@dbos-inc/dbos-sdk';
import type { Chain } from '../workloads';
import { addOne, sum } from './activity';

export const APPLICATION = 'bench';
export const QUEUE = 'bench';

const step = (n: number): Promise<number> => DBOS.runStep(() => addOne(n), { name: 'addOne' });

async function chain({ from, steps }: Chain): Promise<number> {
  for (let done = 0; done < steps; done++) from = await step(from);
  return from;
}

async function fanout(width: number): Promise<number> {
  return sum(await Promise.all(Array.from({ length: width }, (_, n) => step(n))));
}

export const FLOWS = {
  chain: DBOS.registerWorkflow(chain, { name: 'chain' }),
  fanout: DBOS.registerWorkflow(fanout, { name: 'fanout' }),
};

export function launchDbos(systemDatabaseUrl: string): Promise<void> {
  DBOS.setConfig({ name: APPLICATION, systemDatabaseUrl, logLevel: 'error', enableOTLP: false, tracingEnabled: false });
  return DBOS.launch();
}
