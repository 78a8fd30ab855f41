import { headers, type NatsConnection } from 'nats';
import { Grain, GrainContext, GrainMethod, type GrainState, InjectState, type TickStatus } from 'nestjs-granary';
import type { TestHub } from '../support/test-hub';

/** Shows what has reached it. */
@Grain('probe')
export class Probe {
  static received: unknown[][] = [];
  static answer: () => unknown;

  constructor(
    @InjectState(() => ({ total: 0 })) private readonly state: GrainState<{ total: number }>,
    private readonly ctx: GrainContext,
  ) {}

  @GrainMethod()
  take(...args: unknown[]): unknown {
    Probe.received.push(args);
    return Probe.answer();
  }

  @GrainMethod()
  add(amount = 0): { key: string; total: number } {
    this.state.update((state) => void (state.total += amount));
    return { key: this.ctx.key, total: this.state.value.total };
  }

  hidden(): void {
    Probe.received.push(['hidden']);
  }

  receiveReminder(name: string, tick: TickStatus): unknown {
    return this.take(name, tick);
  }
}

beforeEach(() => {
  Probe.received = [];
  Probe.answer = () => undefined;
});

export interface Answer {
  body: unknown;
  /** The two headers of a failure. */
  status?: string;
  error?: string;
}

/** A program with nothing but the `nats` package. Subjects leave out the hub. */
export class PlainClient {
  private constructor(
    readonly connection: NatsConnection,
    private readonly hub: string,
  ) {}

  static async connect(hub: TestHub): Promise<PlainClient> {
    return new PlainClient(await hub.connect(), hub.name);
  }

  /** Text and bytes are sent as they are, and anything else as JSON. */
  async ask(path: string, body: unknown = '', given: Record<string, string> = {}): Promise<Answer> {
    const options = { timeout: 30_000, headers: headers() };
    for (const [name, value] of Object.entries(given)) options.headers.set(name, value);
    const data = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const reply = await this.connection.request(`${this.hub}.${path}`, data, options);
    const [status, error] = ['Nats-Service-Error-Code', 'Nats-Service-Error'].map((name) => reply.headers?.get(name));
    return { body: reply.json(), status, error };
  }

  publish(path: string, body: string): void {
    this.connection.publish(`${this.hub}.${path}`, body);
  }

  /** A subscriber to everything hides the broker's "no responders". */
  async watchEverything(): Promise<void> {
    this.connection.subscribe(`${this.hub}.>`, { callback: () => {} });
    await this.connection.flush();
  }
}

export function failure(status: number, code: string, message: string | RegExp = /./): object {
  return { status: String(status), body: { error: { code, message: expect.stringMatching(message) as string } } };
}
