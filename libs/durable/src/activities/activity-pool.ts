import type { Hub } from '@granary/cluster';
import {
  type Cancel,
  formatDuration,
  GranaryError,
  inBlankContext,
  InFlight,
  isGranaryError,
  isPromiseLike,
  monotonicClock,
  PassingMap,
  quote,
  type RunningCode,
  type Sample,
  settlesWithin,
  type Span,
  under,
  type WorkMeter,
} from '@granary/core';
import type { ActivityContext } from '../api/activity-context';
import { isNonRetryable } from '../api/errors';
import { startActivitySpan } from './activity-span';
import type { ActivityDefinition, Executor, Report, Work } from './work';

/** Runs one activity in this process, for its own instances and for those of other silos. */
export class ActivityPool implements Executor {
  isStopping = false;
  onRoom?: () => void;
  readonly meter: WorkMeter;
  private readonly attempts = new PassingMap<number, Attempt>();
  private readonly running = new InFlight();
  private reserved = 0;
  private nextId = 0;

  constructor(
    readonly hub: Hub,
    readonly definition: ActivityDefinition,
  ) {
    this.meter = hub.statistics.addMeter('activity', definition.name);
  }

  get size(): number {
    return this.attempts.size;
  }

  get hasRoom(): boolean {
    return !this.isStopping && this.attempts.size + this.reserved < this.definition.concurrency;
  }

  reserve(): Cancel {
    this.reserved++;
    return () => void this.reserved--;
  }

  run(work: Work, report: (report: Report) => void): Cancel {
    const attempt = new Attempt(this, this.nextId++, work, report);
    this.attempts.set(attempt.id, attempt);
    this.running.enter();
    attempt.start();
    return () => attempt.abort('its result is no longer needed');
  }

  release(attempt: Attempt): void {
    this.attempts.delete(attempt.id);
    this.running.leave();
    this.onRoom?.();
  }

  async drain(deadline: number): Promise<void> {
    this.isStopping = true;
    await settlesWithin(this.running.empty(), deadline - monotonicClock.now());
    for (const attempt of this.attempts.values()) attempt.abort('its process is stopping', 'refused');
  }
}

class Attempt implements RunningCode {
  private readonly context: Context;
  private readonly sample?: Sample;
  private readonly span?: Span;
  private hasEnded = false;
  private timeout?: { cancel: Cancel };

  constructor(
    private readonly pool: ActivityPool,
    readonly id: number,
    private readonly work: Work,
    private report: ((report: Report) => void) | undefined,
  ) {
    this.context = new Context(work);
    this.sample = pool.meter.begin();
    this.span = startActivitySpan(work, 'CONSUMER');
  }

  get name(): string {
    return this.work.name;
  }

  get isAbandoned(): boolean {
    return !this.report;
  }

  describe(): string {
    return `the activity ${this.name} of the instance ${quote(this.work.instanceId)}`;
  }

  start(): void {
    const { definition, hub } = this.pool;
    try {
      const invoke = (): unknown => definition.invoke(hub.values.decode(this.work.input), this.context);
      const result = inBlankContext(() => under(this.span, invoke));
      if (!isPromiseLike(result)) return this.succeed(result);
      this.timeout = hub.clock.limit(this, this.timeoutMs);
      Promise.resolve(result).then(
        (value) => this.succeed(value),
        (error: unknown) => this.fail(error),
      );
    } catch (error) {
      this.fail(error);
    }
  }

  /** Its place in the pool stays taken until it has returned, or its time is up. */
  abort(reason: string, report?: Report): void {
    if (!this.report) return;
    if (report) this.report(report);
    this.report = undefined;
    this.context.abort(new GranaryError('GRANARY_CANCELED', `The activity ${this.work.name} was aborted: ${reason}.`));
  }

  expire(): void {
    const error = activityTimeout(this.work.name, this.timeoutMs);
    this.context.abort(error);
    this.fail(error);
  }

  private get timeoutMs(): number {
    return this.work.timeoutMs ?? this.pool.definition.timeoutMs;
  }

  private succeed(result: unknown): void {
    const { values, errors } = this.pool.hub;
    try {
      this.end({ value: values.encode(result, () => `the result of ${this.work.name} (the activity ran)`) });
    } catch (error) {
      // Running it again would only repeat its effects.
      this.end({ error: errors.encode(error), isFinal: isGranaryError(error) }, error);
    }
  }

  private fail(error: unknown): void {
    const { hub, definition } = this.pool;
    this.end({ error: hub.errors.encode(error), retry: definition.retry, isFinal: isNonRetryable(error) }, error);
  }

  private end(report: Exclude<Report, string>, error?: unknown): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    // Work that was aborted is nobody's failure.
    const hasFailed = this.report !== undefined && 'error' in report;
    this.pool.meter.end(this.sample, hasFailed);
    if (hasFailed) this.span?.fail(error);
    this.span?.end();
    const tell = this.report;
    this.report = undefined;
    this.timeout?.cancel();
    tell?.(report);
    this.pool.release(this);
  }
}

class Context implements ActivityContext {
  readonly idempotencyKey: string;
  readonly attempt: number;
  readonly name: string;
  readonly instanceId: string;
  // Making one costs more than a short activity does.
  #controller?: AbortController;

  constructor({ token, attempt, name, instanceId }: Work) {
    this.idempotencyKey = token;
    this.attempt = attempt;
    this.name = name;
    this.instanceId = instanceId;
  }

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  abort(reason: Error): void {
    (this.#controller ??= new AbortController()).abort(reason);
  }
}

export function activityTimeout(name: string, timeoutMs: number): GranaryError {
  return new GranaryError(
    'GRANARY_ACTIVITY_TIMEOUT',
    `The activity ${name} did not finish within ${formatDuration(timeoutMs)}.`,
  );
}
