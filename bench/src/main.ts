import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { CONTENDERS } from './contenders';
import { parseOptions, USAGE } from './options';
import { format, report, type Result } from './report';
import { installMysql84 } from './servers';
import type { Outcome, Trial } from './trial';

/** What a trial may take beyond its load, to start its servers and to verify. */
const SPARE_SECONDS = 180;

async function main(args: string[]): Promise<void> {
  if (args.includes('--help')) return console.log(USAGE);
  const options = parseOptions(args);
  const { rounds, entries, settings } = options;
  const hasGranary = entries.some(({ contender }) => CONTENDERS[contender]!.rivals);
  const mysqld = hasGranary ? await findMysql84() : undefined;

  // Contenders take turns, so that a slow spell of the machine does not fall on one alone.
  const results = entries.map((entry): Result => ({ ...entry, outcomes: [] }));
  let started = 0;
  for (let round = 0; round < rounds; round++) {
    for (const { workload, contender, outcomes } of results) {
      process.stderr.write(`[${++started}/${rounds * results.length}] ${workload}, ${contender}: `);
      const outcome = await runTrial({ workload, contender, settings, mysqld });
      process.stderr.write(`${format(outcome.perSecond)}/s\n`);
      outcomes.push(outcome);
    }
  }
  console.log(report(results, options));
}

async function findMysql84(): Promise<string | undefined> {
  try {
    return await installMysql84();
  } catch (error) {
    console.error(`MySQL 8.4 could not be installed, so the first database found is used. ${String(error)}`);
    return undefined;
  }
}

async function runTrial(trial: Trial): Promise<Outcome> {
  const child = fork(join(__dirname, 'trial.js'), [JSON.stringify(trial)], {
    env: { ...process.env, NODE_ENV: 'production' },
    timeout: Math.ceil(trial.settings.warmUpSeconds + trial.settings.seconds + SPARE_SECONDS) * 1000,
  });
  let outcome: Outcome | undefined;
  child.on('message', (message: Outcome) => (outcome = message));
  await once(child, 'close');
  if (!outcome) throw new Error(`${trial.contender} ${child.killed ? 'timed out' : 'failed'} on ${trial.workload}.`);
  return outcome;
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
});
