import { type DurableClient, type Grains, isGranaryError, type Reminders } from 'nestjs-granary';
import { eventually } from '../../support/eventually';
import type { Random } from '../random';

const SETTLE_MS = 60_000;
const KNOWN_NOT_TO_HAVE_HAPPENED = [
  'GRANARY_UNAVAILABLE',
  'GRANARY_CALL_TIMEOUT',
  'GRANARY_OVERLOADED',
  'GRANARY_COMMIT_FAILED',
];

export interface Clients {
  readonly grains: Grains;
  readonly client: DurableClient;
  readonly reminders: Reminders;
  readonly random: Random;
  /** The run is too short for a list to grow long, so callers stay on the same ones. */
  readonly isBrief: boolean;
}

/** What a caller has been told. */
export type Outcome = 'acknowledged' | 'refused' | 'unknown';

export interface Workload {
  readonly callers: number;
  /** Each caller's rest between two operations. */
  readonly pauseMs: number;
  /** After this long a caller leaves an operation open and goes on, so that one bad silo does not halt all. */
  readonly patienceMs?: number;
  operate(caller: number): Promise<Outcome>;
  /** Runs after the faults have ended, and gives what is wrong. */
  check(): Promise<string[]>;
}

/** Any error but those that the guarantees allow is thrown on, and fails the run. */
export function outcomeOf(operation: Promise<unknown>): Promise<Outcome> {
  return operation.then(
    () => 'acknowledged',
    (error: unknown) => {
      if (isGranaryError(error, 'GRANARY_OUTCOME_UNKNOWN')) return 'unknown';
      if (isGranaryError(error) && KNOWN_NOT_TO_HAVE_HAPPENED.includes(error.code)) return 'refused';
      throw error;
    },
  );
}

/** Gives work that the faults have held up the time to finish. What is still wrong after that stands. */
export async function onceSettled(findFaults: () => Promise<string[]>): Promise<string[]> {
  let faults = ['The cluster does not answer.'];
  await eventually(async () => {
    faults = await findFaults();
    if (faults.length > 0) throw new Error(faults[0]);
  }, SETTLE_MS).catch(() => undefined);
  return faults;
}

export function reliably<T>(read: () => Promise<T>): Promise<T> {
  return eventually(read, SETTLE_MS);
}
