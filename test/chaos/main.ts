import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { installMysql84 } from '../../tools/servers';
import { type Progress, runChaos } from './run';

const USAGE = `Usage: npm run chaos -- [options]
  --seed N       fixes the order, targets and lengths of the faults (default: a random one)
  --runs N       runs this many seeds, from that one up (1)
  --minutes M    the length of each run (1)
  --mysql84      uses MySQL 8.4, which micromamba installs, and not the first database that is found`;

const SHOWN_VIOLATIONS = 20;

const flags = z.object({
  seed: z.coerce
    .number()
    .int()
    .default(Date.now() % 1_000_000),
  runs: z.coerce.number().int().positive().default(1),
  minutes: z.coerce.number().positive().default(1),
  mysql84: z.boolean().default(false),
});

function summary({ faults, tallies }: Progress): string {
  const counts = [...tallies].map(
    ([name, { acknowledged, refused, unknown }]) => `${name} ${acknowledged}/${refused}/${unknown}`,
  );
  return `${faults.length} faults; acknowledged/refused/unknown: ${counts.join(', ')}`;
}

async function main(args: string[]): Promise<void> {
  if (args.includes('--help')) return console.log(USAGE);
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    args,
    options: { seed: text, runs: text, minutes: text, mysql84: { type: 'boolean' } },
  });
  const { data, error } = flags.safeParse(values);
  if (error) throw new Error(z.prettifyError(error));
  const mysqld = data.mysql84 ? await installMysql84() : undefined;

  for (let seed = data.seed; seed < data.seed + data.runs; seed++) {
    const onProgress = (progress: Progress): void => console.error(`  seed ${seed}: ${summary(progress)}`);
    const report = await runChaos({ seed, seconds: data.minutes * 60, mysqld, onProgress });
    const { database, violations, faults, siloLogs } = report;
    console.log(`Seed ${seed} on ${database}: ${violations.length} violations in ${summary(report)}`);
    if (violations.length === 0) continue;
    const file = join(mkdtempSync(join(tmpdir(), 'granary-chaos-')), `seed-${seed}.log`);
    writeFileSync(file, [...violations, ...faults, ...siloLogs].join('\n'));
    console.log(
      `${violations.slice(0, SHOWN_VIOLATIONS).join('\n')}\nAll of them, the faults and the silos' logs are in ${file}`,
    );
    process.exitCode = 1;
  }
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
});
