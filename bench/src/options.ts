import { parseArgs } from 'node:util';
import { z } from 'zod';
import { CONTENDERS } from './contenders';
import { WORKLOADS, type Settings, type WorkloadName } from './workloads';

export interface Entry {
  workload: WorkloadName;
  contender: string;
}

export interface Options {
  rounds: number;
  entries: Entry[];
  settings: Settings;
}

const list = (items: Record<string, { title: string }>): string =>
  Object.entries(items)
    .map(([name, { title }]) => `  ${name.padEnd(21)}${title}`)
    .join('\n');

export const USAGE = `Usage: npm run bench -- [options]
  --workload a,b       default: all
  --contender a,b      default: all
  --rounds N           the median of this many is reported (3)
  --seconds S          measured in each round (5)
  --warm-up S          seconds of load before that (2)
  --concurrency N      callers, each waiting for its answer (256)
  --payload BYTES      size of an echoed value (100)
  --steps N            activities in a chain (3)
  --width N            activities in a fan-out (1000)

Workloads
${list(WORKLOADS)}

Contenders
${list(CONTENDERS)}`;

const count = z.coerce.number().int().positive();
const someOf = <Name extends string>(all: Name[]): z.ZodType<Name[]> =>
  z
    .string()
    .transform((names) => [...new Set(names.split(','))])
    .pipe(z.array(z.enum(all)))
    .default(all);

const flags = z.object({
  workload: someOf(Object.keys(WORKLOADS) as WorkloadName[]),
  contender: someOf(Object.keys(CONTENDERS)),
  rounds: count.default(3),
  seconds: z.coerce.number().positive().default(5),
  'warm-up': z.coerce.number().nonnegative().default(2),
  concurrency: count.default(256),
  payload: count.default(100),
  steps: count.default(3),
  width: count.default(1000),
});

export function parseOptions(args: string[]): Options {
  const options = Object.fromEntries(Object.keys(flags.shape).map((flag) => [flag, { type: 'string' as const }]));
  const { data, error } = flags.safeParse(parseArgs({ args, options }).values);
  if (error) throw new Error(z.prettifyError(error));

  const entries = data.workload.flatMap((workload) =>
    data.contender
      .filter((contender) => CONTENDERS[contender]!.workloads.includes(workload))
      .map((contender) => ({ workload, contender })),
  );
  if (entries.length === 0) throw new Error('None of those contenders runs any of those workloads.');
  const { rounds, concurrency, seconds, steps, width } = data;
  return {
    rounds,
    entries,
    settings: { concurrency, seconds, steps, width, warmUpSeconds: data['warm-up'], payloadBytes: data.payload },
  };
}
