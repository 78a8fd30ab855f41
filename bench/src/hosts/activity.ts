let runs = 0;

/** The work behind every contender's activity. */
export function addOne(n: number): Promise<number> {
  runs++;
  return Promise.resolve(n + 1);
}

export const activityRuns = (): number => runs;

export const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);
