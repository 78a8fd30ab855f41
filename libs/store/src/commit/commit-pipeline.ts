import { setTimeout as sleep } from 'node:timers/promises';
import { CommitMeter, Deferred, GranaryError, inBlankContext, InFlight, monotonicClock } from '@granary/core';
import Denque from 'denque';
import type { Database } from '../database';
import { DatabaseError } from '../engines/engine';
import type { Change } from '../schema/table';
import { toStatements } from './batch';
import { FencedWriter, type Verdict } from './fenced-writer';

const BATCH_BYTES = 8 * 1024 * 1024;
const CONGESTED_BYTES = 4 * BATCH_BYTES;
const ROW_OVERHEAD_BYTES = 512;
const RETRIES = 5;
const FEWEST_TO_HALVE = 32;

/** Writes that each build on the one before. Once one fails, so do all that follow it. */
export interface WriteSequence {
  isBroken: boolean;
}

interface Write {
  readonly changes: readonly Change[];
  readonly sequence?: WriteSequence;
  readonly bytes: number;
  readonly done: Deferred;
}

export function isDuplicate(error: unknown): boolean {
  const { cause = error } = error as Error;
  return cause instanceof DatabaseError && cause.fault === 'duplicate';
}

/** Commits all of a member's writes, in order. A batch is whatever gathered during the last commit. */
export class CommitPipeline {
  private readonly queue = new Denque<Write>();
  private readonly working = new InFlight();
  private readonly writer: FencedWriter;
  private pendingBytes = 0;
  private quickestCommitMs = Infinity;
  private isClosed = false;

  constructor(
    private readonly database: Database,
    memberId: string,
    private readonly onFenced: () => void,
    private readonly meter = new CommitMeter(),
  ) {
    this.writer = new FencedWriter(database, memberId);
  }

  /** Those who can wait should, until their last write has committed. */
  get isCongested(): boolean {
    return this.pendingBytes > CONGESTED_BYTES;
  }

  /** Resolves once all the changes are durable. Otherwise none is, unless the error says that this is unknown. */
  commit(changes: readonly Change[], sequence?: WriteSequence): Promise<void> {
    const write = { changes, sequence, bytes: sizeOf(changes), done: new Deferred() };
    this.queue.push(write);
    this.pendingBytes += write.bytes;
    if (this.working.size === 0) {
      this.working.enter();
      const firstAt = monotonicClock.now();
      inBlankContext(() => setImmediate(() => void this.run(firstAt)));
    }
    return write.done.promise;
  }

  flush(): Promise<void> {
    return this.working.empty();
  }

  /** Fails what has not committed yet. */
  close(): void {
    this.isClosed = true;
    this.writer.close();
  }

  /** `firstAt` is when the first of the waiting writes came. */
  private async run(firstAt: number): Promise<void> {
    let maxWrites = this.isWorthHalving(firstAt) ? this.queue.length / 2 : Infinity;
    while (!this.queue.isEmpty()) {
      const { writes, bytes } = this.takeBatch(maxWrites);
      // With no await between this and the next batch, that goes out before those who waited take the event loop.
      acknowledge(await this.commitBatch(writes, RETRIES));
      this.pendingBytes -= bytes;
      maxWrites = Infinity;
    }
    this.working.leave();
  }

  /**
   * Callers that wait for their answers fall into one batch, and then the silo and the database take turns at being
   * idle. If making the writes took longer than a commit can, two halves keep them both at work.
   */
  private isWorthHalving(firstAt: number): boolean {
    return this.queue.length >= FEWEST_TO_HALVE && monotonicClock.now() - firstAt > this.quickestCommitMs;
  }

  private takeBatch(maxWrites: number): { writes: Write[]; bytes: number } {
    const writes: Write[] = [];
    let bytes = 0;
    while (bytes < BATCH_BYTES && writes.length < maxWrites && !this.queue.isEmpty()) {
      const write = this.queue.shift()!;
      writes.push(write);
      bytes += write.bytes;
    }
    return { writes, bytes };
  }

  /** Gives the writes that have committed, and are yet to be acknowledged. */
  private async commitBatch(candidates: Write[], retries: number): Promise<Write[]> {
    const writes = candidates.filter((write) => !write.sequence?.isBroken);
    const orphans = writes.length < candidates.length ? candidates.filter((write) => write.sequence?.isBroken) : [];
    fail(orphans, () => notCommitted('a commit that it built on failed'));
    if (writes.length === 0) return [];

    const sample = this.meter.begin();
    const begunAt = monotonicClock.now();
    const verdict = await this.transact(changesOf(writes));
    this.meter.end(sample, verdict.outcome !== 'committed');
    switch (verdict.outcome) {
      case 'committed':
        this.meter.writes += writes.length;
        this.quickestCommitMs = Math.min(this.quickestCommitMs, monotonicClock.now() - begunAt);
        return writes;
      case 'unknown':
        return fail(writes, outcomeUnknown);
      case 'fenced':
        if (!this.isClosed) this.onFenced();
        return fail(writes, () => notCommitted('the silo has lost its lease or stopped'));
      case 'rolled-back':
        return this.recover(writes, verdict.error, retries);
    }
  }

  private transact(changes: Change[]): Promise<Verdict> | Verdict {
    try {
      return this.writer.transact(toStatements(changes, this.database));
    } catch (error) {
      // A change that cannot be put into SQL is a bad write like any other.
      return { outcome: 'rolled-back', error: new DatabaseError(error, 'refused') };
    }
  }

  private async recover(writes: Write[], error: DatabaseError, retries: number): Promise<Write[]> {
    if (error.fault === 'passing' && retries > 0) {
      await sleep(Math.random() * 20 * (RETRIES - retries));
      return this.commitBatch(writes, retries - 1);
    }
    if (writes.length === 1) return fail(writes, () => notCommitted(error.message, error));
    // Halving finds the one bad write, and lets its neighbours through.
    const half = writes.length >> 1;
    acknowledge(await this.commitBatch(writes.slice(0, half), retries));
    return this.commitBatch(writes.slice(half), retries);
  }
}

/** A plain loop, since every change of every batch passes through it. */
function changesOf(writes: Write[]): Change[] {
  const changes = [];
  for (const write of writes) for (const change of write.changes) changes.push(change);
  return changes;
}

function acknowledge(writes: Write[]): void {
  for (const { done } of writes) done.resolve();
}

/** Leaves none to acknowledge. */
function fail(writes: Write[], makeError: () => Error): [] {
  const error = writes.length > 0 && makeError();
  for (const { sequence, done } of writes) {
    if (sequence) sequence.isBroken = true;
    done.reject(error);
  }
  return [];
}

function notCommitted(reason: string, cause?: Error): GranaryError {
  return new GranaryError('GRANARY_COMMIT_FAILED', `The changes were not stored: ${reason}.`, cause && { cause });
}

function outcomeUnknown(): GranaryError {
  return new GranaryError(
    'GRANARY_OUTCOME_UNKNOWN',
    'It is unknown whether the changes were stored: the database went out of reach during the commit.',
  );
}

/** About what the changes take in memory and on their way. */
export function sizeOf(changes: readonly Change[]): number {
  let bytes = 0;
  for (const { row } of changes) {
    bytes += ROW_OVERHEAD_BYTES;
    for (const column in row) bytes += (row[column] as { length?: number } | null)?.length ?? 0;
  }
  return bytes;
}
