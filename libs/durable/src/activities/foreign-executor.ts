import type { Hub } from '@granary/cluster';
import { type Cancel, Declined, GranaryError, messageOf, monotonicClock, type Span } from '@granary/core';
import { encodeToken, ERROR_CODE_HEADER, failureIn, type Message, wrapRequest } from '@granary/transport';
import { activityTimeout } from './activity-pool';
import { startActivitySpan } from './activity-span';
import { DEFAULT_ACTIVITY_TIMEOUT_MS, type Executor, type Report, type Work } from './work';

// The most requests that are out at once. Their timeouts run while they wait in the worker's socket.
export const FOREIGN_WINDOW = 100;
const PROBE_INTERVAL_MS = 500;
const BOUNCE_PATIENCE_MS = 2000;
const HEADER_ROOM_BYTES = 4096;
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Sends an activity that no process of Granary's hosts to `<hub>.activity.<name>`, for a worker in any language. */
export class ForeignExecutor implements Executor {
  private readonly out = new Set<(report: Report) => void>();
  private hasEverAnswered = false;
  private bouncedAt = -Infinity;
  private probedAt?: number;
  private isWatched = false;

  constructor(
    private readonly hub: Hub,
    private readonly onRoom: () => void,
  ) {}

  /** The last request has bounced, and no later one has had the time to. */
  get isUnhosted(): boolean {
    const now = monotonicClock.now();
    return this.bouncedAt > -Infinity && now - (this.probedAt ?? now) < PROBE_INTERVAL_MS;
  }

  /** No worker has ever answered, and a watcher of all subjects keeps the requests from bouncing. */
  get isUnheard(): boolean {
    return this.isWatched && !this.hasEverAnswered && this.out.size > 0;
  }

  get isIdle(): boolean {
    return this.out.size === 0;
  }

  get hasRoom(): boolean {
    if (!this.isUnhosted) return this.out.size < FOREIGN_WINDOW;
    return this.probedAt === undefined && monotonicClock.now() - this.bouncedAt >= PROBE_INTERVAL_MS;
  }

  run(work: Work, report: (report: Report) => void): Cancel {
    let isWanted = true;
    const tell = (outcome: Report): void => void (this.out.delete(tell) && isWanted && report(outcome));
    if (this.isUnhosted) this.probedAt = monotonicClock.now();
    this.out.add(tell);
    const span = startActivitySpan(work, 'CLIENT');
    void this.request(work, span)
      .catch((error: unknown): Report => ({ error: this.hub.errors.encode(error), isFinal: true }))
      .then((outcome) => {
        if (typeof outcome === 'object' && 'error' in outcome) span?.failAs('_OTHER');
        // Work that nobody took is sent twice a second, and has not run.
        if (outcome !== 'refused') span?.end();
        this.bouncedAt = outcome === 'refused' ? monotonicClock.now() : -Infinity;
        this.probedAt = undefined;
        tell(outcome);
        this.onRoom();
      });
    return () => (isWanted = false);
  }

  /** Someone who watches the subject makes nobody look like a slow worker. So an unproven one yields to a real one. */
  yieldIfUnproven(): void {
    if (!this.hasEverAnswered) for (const tell of this.out) tell('refused');
  }

  private async request(work: Work, span: Span | undefined): Promise<Report> {
    const { subjects, values, errors, broker, messenger } = this.hub;
    const { name, token, timeoutMs = DEFAULT_ACTIVITY_TIMEOUT_MS } = work;
    const subject = subjects.public(`activity.${name}`);
    const data = wrapRequest(
      subject,
      token,
      values.encodePublic(values.decode(work.input), () => `the input of ${name}`),
    );
    if (data.length > broker.maxPayloadBytes - HEADER_ROOM_BYTES) {
      // It may be meant for one of Granary's workers, which is away.
      if (!this.hasEverAnswered) return 'refused';
      const message = `The input of ${name} has ${data.length} bytes, too many for a foreign worker (max_payload of NATS).`;
      return { error: errors.encode(new GranaryError('GRANARY_VALUE_TOO_LARGE', message)), isFinal: true };
    }
    const headers = {
      'Granary-Idempotency-Key': token,
      'Granary-Attempt': String(work.attempt),
      'Granary-Instance-Id': encodeToken(work.instanceId),
      ...span?.headers,
    };
    const mayBeUnheard = !this.hasEverAnswered && this.findWatcher();
    return messenger.requester.request(subject, data, timeoutMs, headers).then(
      (reply) => this.read(reply, work),
      async (error: unknown) =>
        error instanceof Declined || ((await mayBeUnheard) && !this.hasEverAnswered)
          ? 'refused'
          : { error: errors.encode(activityTimeout(name, timeoutMs)) },
    );
  }

  /** A request that nobody serves bounces, unless someone subscribes to everything. */
  private async findWatcher(): Promise<boolean> {
    const { subjects, messenger } = this.hub;
    return (this.isWatched = await messenger.requester
      .request(subjects.internal('nobody'), new Uint8Array(), BOUNCE_PATIENCE_MS)
      .then(
        () => true,
        (error: unknown) => !(error instanceof Declined),
      ));
  }

  private read(reply: Message, { name, token }: Work): Report {
    const { values, errors } = this.hub;
    this.hasEverAnswered = true;
    const failure = failureIn(reply);
    if (failure !== undefined) {
      const { code, nonRetryable } = Object(errorInBody(reply) ?? failure) as Record<string, unknown>;
      const isFinal = nonRetryable === true || /^4(?!08|29)\d\d$/.test(reply.header(ERROR_CODE_HEADER) ?? '');
      return { error: errors.encode({ message: messageOf(failure), code }), isFinal };
    }
    try {
      const text = utf8.decode(reply.data);
      const json = text.trim() ? (JSON.parse(text) as { id?: unknown; response?: unknown } | null) : undefined;
      const what = (): string => `the result of ${name}`;
      return {
        value: values.encode(values.revive(json?.id === token && isNestReply(json) ? json.response : json, what), what),
      };
    } catch (error) {
      const message = `The worker's reply for ${name} is not a JSON value: ${messageOf(error)}`;
      return { error: errors.encode(new GranaryError('GRANARY_INVALID_VALUE', message)), isFinal: true };
    }
  }
}

/** The body that may come with the error headers, in the form that Granary itself answers in. */
function errorInBody({ data }: Message): unknown {
  try {
    return (JSON.parse(utf8.decode(data)) as { error?: unknown }).error;
  } catch {
    return undefined;
  }
}

function isNestReply(json: object): boolean {
  return 'response' in json || 'isDisposed' in json;
}
