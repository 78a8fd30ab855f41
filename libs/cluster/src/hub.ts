import {
  type Admission,
  checked,
  Declined,
  Deferred,
  type Describe,
  ErrorCodec,
  formatDuration,
  forward,
  type GrainId,
  GranaryError,
  HubClock,
  ignore,
  isGranaryError,
  monotonicClock,
  Precedence,
  Statistics,
  ValueCodec,
} from '@granary/core';
import { CallerTransaction, type Database, type OpenTransaction } from '@granary/store';
import { type Broker, type IncomingCall, Messenger, PublicServer, Subjects } from '@granary/transport';
import type { z } from 'zod';
import { Directory } from './map/directory';
import { RollCall } from './roll-call';
import { JsonAnswer, type Server, type Service, ServiceCall } from './service-call';
import type { HubSettings } from './settings';
import { Silo } from './silo';

const NOTICE_TIMEOUT_MS = 1000;

/**
 * Runs here or in another process. Its request and result are plain JSON. While it is declined it is sent again, for
 * `patienceMs` or else until `callTimeout`.
 */
export type RemoteService<Request, Result> = (
  request: Request,
  describe: Describe,
  patienceMs?: number,
) => Promise<Result>;

/** One process's connection to its hub. */
export class Hub {
  readonly values: ValueCodec;
  readonly errors: ErrorCodec;
  readonly subjects: Subjects;
  readonly messenger: Messenger;
  readonly admission: Admission;
  readonly statistics: Statistics;
  readonly publicServer: PublicServer;
  readonly directory: Directory;
  readonly rollCall: RollCall;
  /** Absent in a process on NATS alone. */
  readonly silo?: Silo;
  /** While `closing`, calls do not wait for silos that are away. */
  phase: 'serving' | 'closing' | 'closed' = 'serving';
  /** Of the hub's database, once it has been asked for. */
  private identity?: string;

  constructor(
    readonly settings: HubSettings,
    readonly broker: Broker,
    database: Database | undefined,
    readonly clock = new HubClock(),
  ) {
    this.values = new ValueCodec(settings.limits);
    this.errors = new ErrorCodec(this.values);
    this.subjects = new Subjects(settings.hub);
    this.messenger = new Messenger(
      broker,
      this.subjects,
      this.errors,
      settings.limits.maxPendingBytes,
      settings.callTimeoutMs,
    );
    this.admission = this.messenger.admission;
    this.statistics = new Statistics(this.admission);
    this.publicServer = new PublicServer(broker, this.subjects, this.values, this.admission);
    this.directory = new Directory(this.messenger);
    this.rollCall = new RollCall(this);
    this.silo = database && new Silo(this, database);
  }

  /** The deadline, on the monotonic clock, of a call that is made now. */
  callDeadline(): number {
    return monotonicClock.now() + this.settings.callTimeoutMs;
  }

  /** Repeats an attempt for as long as it is known not to have run. */
  async persist<T>(deadline: number, describe: Describe, attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        await this.pauseAfter(error, deadline, describe);
      }
    }
  }

  /** Resolves when it is time to try again, or else throws what the caller is to see. */
  async pauseAfter(error: unknown, deadline: number, describe: Describe): Promise<void> {
    if (!(error instanceof Declined)) throw error;
    const refuse = (why: string): never => {
      throw new GranaryError(
        'GRANARY_UNAVAILABLE',
        `Gave up on ${describe()} ${why}: ${error.reason}. It did not run.`,
      );
    };
    if (this.phase === 'closed') refuse('because Granary has stopped');
    await this.directory.pause();
    if (monotonicClock.now() >= deadline) refuse(`after ${formatDuration(this.settings.callTimeoutMs)} (callTimeout)`);
  }

  /** Lets writes take part in a transaction of the app's, once that has proved to be on the hub's database. */
  async join(open: OpenTransaction): Promise<CallerTransaction> {
    const deadline = this.callDeadline();
    const describe = (): string => 'joining a transaction';
    const ask = (): Promise<unknown> =>
      this.messenger.call(this.directory.addressOfAnySilo(), 'identity', '0', deadline, describe);
    this.identity ??= (await this.persist(deadline, describe, ask)) as string;
    return CallerTransaction.join(open, this.settings.hub, this.identity);
  }

  /** Gives a function that has the request served: here, if this is a silo with a lease, or else by one that is. */
  siloService<Request, Result>(
    name: string,
    serveWith: (silo: Silo) => (request: Request) => Promise<Result>,
    precedence?: Precedence,
  ): RemoteService<Request, Result> {
    const { silo, directory } = this;
    return this.service(
      name,
      silo && serveWith(silo),
      () => (silo?.member ? undefined : directory.addressOfAnySilo()),
      precedence,
    );
  }

  /** A `siloService` that only reads, and so begins again if the database fails or a large value changes under it. */
  readService<Request, Result>(
    name: string,
    read: (request: Request) => Promise<Result>,
  ): RemoteService<Request, Result> {
    return this.siloService(
      name,
      () => (request: Request) =>
        read(request).catch((error: unknown) => {
          throw isGranaryError(error, 'GRANARY_UNAVAILABLE') ? new Declined(error.message) : error;
        }),
    );
  }

  /** A process that is closing waits for a type only if the map shows a silo that will take it over. */
  requireHostIfClosing(type: string): void {
    if (this.phase !== 'closing' || this.directory.map.candidatesFor(type).length > 0) return;
    throw new GranaryError(
      'GRANARY_UNAVAILABLE',
      `The last process that hosts "${type}" is stopping. The call did not run.`,
    );
  }

  /** The address of a key's owner. Throws `Declined` while there is none. */
  addressOfOwner(type: string, key: string): string {
    this.requireHostIfClosing(type);
    const address = this.directory.addressOfOwner(type, key);
    if (!address) throw new Declined(`no silo that hosts "${type}" is up`);
    return address;
  }

  /** Gives a function that has the request served by the owner of its key. `serve` declines if that is not this silo. */
  ownerService<Request extends GrainId, Result>(
    name: string,
    serve: (request: Request) => Promise<Result>,
    precedence?: Precedence,
  ): RemoteService<Request, Result> {
    return this.service(name, serve, (grain) => this.addressOfOtherOwner(grain), precedence);
  }

  /** As `addressOfOwner`, and nothing if this silo is the owner. */
  addressOfOtherOwner({ type, key }: GrainId): string | undefined {
    return this.silo?.ownership.partitionFor(type, key)?.member.isLive ? undefined : this.addressOfOwner(type, key);
  }

  /** Gives a function that tells a key's owner something that it would find out anyway, only later. */
  ownerNotice<Notice>(
    name: string,
    schema: z.ZodType<Notice>,
    receive: (notice: Notice) => void,
  ): (type: string, key: string, notice: Notice) => void {
    const { messenger, directory } = this;
    messenger.serve(name, (notice: unknown) => {
      // It may be acted on later, in a timer, where nothing would catch a throw.
      receive(checked(schema, notice, 'GRANARY_INVALID_ARGUMENT', 'notice'));
      return 'null';
    });
    return (type, key, notice) => {
      if (this.silo?.ownership.partitionFor(type, key)) return receive(notice);
      const address = directory.addressOfOwner(type, key);
      const deadline = monotonicClock.now() + NOTICE_TIMEOUT_MS;
      if (address) messenger.call(address, name, JSON.stringify(notice), deadline, String).catch(ignore);
    };
  }

  /** The general form of a service. */
  service<Request, Result>(
    name: string,
    serve: ((request: Request) => Promise<Result>) | undefined,
    addressFor: Service<Request, Result>['addressFor'],
    precedence = Precedence.Outside,
  ): RemoteService<Request, Result> {
    const server: Server<Request, Result> | undefined =
      serve && ((request, receiver) => forward(serve(request), receiver));
    const service = this.offer({ name, serve: server, addressFor, precedence });
    return (request, describe, patienceMs) => {
      const result = new Deferred<Result>();
      new ServiceCall(this, service, request, describe, result, patienceMs).start();
      return result.promise;
    };
  }

  /** Serves it to other processes. A `ServiceCall` asks for it without a promise. */
  offer<Request, Result>(service: Service<Request, Result>): Service<Request, Result> {
    const { name, serve, precedence } = service;
    const handle = (request: Request, call: IncomingCall): void => serve!(request, new JsonAnswer(call));
    if (serve) this.messenger.services.offer(name, handle, () => precedence);
    return service;
  }
}
