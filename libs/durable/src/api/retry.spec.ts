import { nextAttemptAt, type Retry, RetryOptions, retrySchema } from './retry';

/** The start of each attempt after the first, when each fails at once. */
function schedule(retry: Retry): number[] {
  const policy = retrySchema.parse(retry);
  const times = [];
  for (let now: number | undefined = 0; (now = nextAttemptAt(policy, times.length + 1, 0, now)) !== undefined;)
    times.push(now);
  return times;
}

const azure = (more: Partial<RetryOptions>) => Object.assign(new RetryOptions(100, 5), more);

it.each<[Retry, number[]]>([
  [{ attempts: 1 }, []],
  [{ attempts: 4 }, [1000, 3000, 7000]],
  [{ attempts: 3, delay: 0 }, [0, 0]],
  [azure({}), [100, 200, 300, 400]],
  [azure({ backoffCoefficient: 3, maxRetryIntervalInMilliseconds: 500 }), [100, 400, 900, 1400]],
  [azure({ retryTimeoutInMilliseconds: 250 }), [100, 200]],
])('%j tries again at %j', (retry, times) => {
  expect(schedule(retry)).toEqual(times);
});

it('a wait stays finite after any number of failures', () => {
  expect(schedule({ attempts: 2000 }).every(Number.isFinite)).toBe(true);
});

it.each([{ attempts: 0 }, { attempts: 2, backoff: 0.5 }, { attempts: 2, dealy: 1 }, new RetryOptions(-1, 2)])(
  '%j is refused',
  (retry) => expect(retrySchema.safeParse(retry).success).toBe(false),
);
