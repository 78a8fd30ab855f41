import { availableParallelism, cpus } from 'node:os';
import Table from 'cli-table3';
import { CONTENDERS } from './contenders';
import { median, type Measurement } from './load';
import type { Entry, Options } from './options';
import type { Outcome } from './trial';

export interface Result extends Entry {
  /** One for each round. */
  outcomes: Outcome[];
}

export const format = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

const medianOf = ({ outcomes }: Result, figure: keyof Measurement): number =>
  median(outcomes.map((outcome) => outcome[figure]));

export function report(results: Result[], { rounds, settings }: Options): string {
  const table = new Table({
    head: ['workload', 'contender', 'per second', 'range', 'p50 ms', 'p99 ms', 'rate against'],
    colAligns: ['left', 'left', 'right', 'right', 'right', 'right', 'left'],
    style: { head: [], border: [], compact: true },
  });
  for (const result of results) {
    const rates = result.outcomes.map(({ perSecond }) => perSecond);
    table.push([
      result.workload,
      result.contender,
      format(medianOf(result, 'perSecond')),
      `${format(Math.min(...rates))} to ${format(Math.max(...rates))}`,
      format(medianOf(result, 'p50Ms')),
      format(medianOf(result, 'p99Ms')),
      ratios(result, results).join(', '),
    ]);
  }

  const database = results.flatMap(({ outcomes }) => outcomes).find((outcome) => outcome.database)?.database;
  return [
    table.toString(),
    `Median of ${rounds} x ${settings.seconds} s, ${settings.concurrency} callers, ${settings.payloadBytes}-byte echoes, chains of ${settings.steps}, fan-outs of ${settings.width}. Every answer was verified.`,
    `Node ${process.version}; all processes shared ${availableParallelism()} cores (${cpus()[0]?.model}).`,
    ...(database ? [`Granary's silo ran on ${database}, with that server's default durability.`] : []),
  ].join('\n');
}

function ratios(result: Result, results: Result[]): string[] {
  const { rivals = [] } = CONTENDERS[result.contender]!;
  return results
    .filter(({ workload, contender }) => workload === result.workload && rivals.includes(contender))
    .map((rival) => `${format(medianOf(result, 'perSecond') / medianOf(rival, 'perSecond'))}x ${rival.contender}`);
}
