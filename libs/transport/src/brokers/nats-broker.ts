import { unescape } from 'node:querystring';
import { GranaryError, log, messageOf, oneLine, quote, settlesWithin } from '@granary/core';
import * as nats from 'nats';
import { isPublishable } from '../subjects';
import type { Broker, Message, PublishOptions, Subscription } from './broker';
import { MENDED_SOCKETS, poolLines } from './nats-sockets';

/** One URL, several (in a list or separated by commas), or the options of the `nats` client. */
export type NatsOptions = string | string[] | nats.ConnectionOptions;

const FLUSH_TIMEOUT_MS = 2000;
const NO_RESPONDERS = 503;

const DEFAULTS: nats.ConnectionOptions = {
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  // A link that has gone quiet must be noticed in about the time of a lease.
  pingInterval: 2000,
  maxPingOut: 2,
  timeout: 5000,
  noAsyncTraces: true,
  // Or else two refused logins in a row, as while a password is being changed, would end reconnecting for good.
  ignoreAuthErrorAbort: true,
  ...MENDED_SOCKETS,
};

export class NatsBroker implements Broker {
  isConnected = true;
  private readonly reconnectListeners: (() => void)[] = [];
  private lastMaxPayloadBytes = 0;
  private refusedSubject?: string;

  private constructor(private readonly connection: nats.NatsConnection) {
    this.lastMaxPayloadBytes = this.maxPayloadBytes;
    void this.watchStatus();
  }

  static async connect(options: NatsOptions, name: string): Promise<NatsBroker> {
    const given = typeof options === 'string' || Array.isArray(options) ? { servers: options } : options;
    const servers = [given.servers ?? []].flat().flatMap((list) => list.split(',').map((server) => server.trim()));
    if (!servers.every(isSoundUrl)) {
      throw new GranaryError(
        'GRANARY_INVALID_OPTIONS',
        'The option "nats" is not a valid URL. Percent-encode any of @ : / ? # , in the password.',
      );
    }
    // The client takes `user:password@name:port` for an IPv6 address.
    const hosts = servers.map((server) => parseUrl(server)!.host);
    try {
      const addresses = servers.length > 0 && { servers: hosts, ...settingsInUrl(servers[0]!) };
      // A silo calls its own queue groups, so it must hear itself.
      return new NatsBroker(
        poolLines(await nats.connect({ name, ...DEFAULTS, ...addresses, ...omitServers(given), noEcho: false })),
      );
    } catch (error) {
      const where = hosts.join(', ') || `port ${given.port ?? 4222}`;
      throw new GranaryError('GRANARY_UNAVAILABLE', `Cannot connect to NATS at ${where}: ${messageOf(error)}`);
    }
  }

  get maxPayloadBytes(): number {
    // The client forgets it while it reconnects.
    return this.connection.info?.max_payload ?? this.lastMaxPayloadBytes;
  }

  get receivedCount(): number {
    return this.connection.stats().inMsgs;
  }

  publish(subject: string, data: Uint8Array, options?: PublishOptions): void {
    // The client would only buffer it, and then drop the buffer when it reconnects.
    if (!this.isConnected) return;
    // The client checks nothing, and the server hangs up on a line that it cannot read.
    if (!isPublishable(subject)) return log.warn(`Dropped a message to ${quote(subject)}, which is not a subject.`);
    const headers = options?.headers && nats.headers();
    if (headers) for (const [name, value] of Object.entries(options.headers)) headers.set(name, value);
    this.connection.publish(subject, data, { reply: options?.replyTo, headers });
  }

  subscribe(subject: string, receive: (message: Message) => void, queueGroup?: string): Subscription {
    const subscription = this.connection.subscribe(subject, {
      queue: queueGroup,
      callback: (error, message) => {
        if (error) return void (this.refusedSubject ??= subject);
        try {
          receive(new NatsMessage(message));
        } catch (failure) {
          // A throw from here would end the client's read loop.
          log.warn(`Dropped a message on ${subject}: ${oneLine(failure)}`);
        }
      },
    });
    return { drain: async () => void (await settlesWithin(subscription.drain(), this.patienceMs)) };
  }

  onReconnect(listener: () => void): void {
    this.reconnectListeners.push(listener);
  }

  async flush(): Promise<void> {
    await settlesWithin(this.connection.flush(), this.patienceMs);
  }

  async confirmSubscriptions(): Promise<void> {
    await this.flush();
    if (this.refusedSubject === undefined) return;
    throw new GranaryError(
      'GRANARY_INVALID_SETUP',
      `NATS does not let this user subscribe to ${this.refusedSubject}. Allow it all the subjects of its hub.`,
    );
  }

  async close(): Promise<void> {
    await this.flush();
    this.isConnected = false;
    await this.connection.close();
  }

  private get patienceMs(): number {
    return this.isConnected ? FLUSH_TIMEOUT_MS : 0;
  }

  private async watchStatus(): Promise<void> {
    void this.connection.closed().then((error) => {
      this.isConnected = false;
      if (error) log.error(`The connection to NATS has closed for good: ${oneLine(error)}`);
    });
    for await (const { type, data, permissionContext: denied } of this.connection.status()) {
      if (type === nats.Events.Disconnect) {
        if (this.isConnected) log.warn('Lost the connection to NATS; reconnecting.');
        this.isConnected = false;
      } else if (type === nats.Events.Reconnect) {
        // The client reports it once more for each login that was refused on the way.
        if (this.isConnected) continue;
        this.isConnected = true;
        log.log('Reconnected to NATS.');
        for (const listener of this.reconnectListeners) listener();
      } else if (type === nats.Events.LDM) {
        log.warn('The NATS server is about to shut down; this process will reconnect when it does.');
      } else if (denied) {
        log.error(`The permissions of NATS refuse this user a ${denied.operation} on ${quote(denied.subject)}.`);
      } else if (type === nats.Events.Error) {
        log.error(`NATS reports an error: ${oneLine(data)}`);
      }
    }
  }
}

class NatsMessage implements Message {
  constructor(private readonly message: nats.Msg) {}

  get subject(): string {
    return this.message.subject;
  }

  get data(): Uint8Array {
    return this.message.data;
  }

  get replyTo(): string {
    return this.message.reply ?? '';
  }

  get isBounce(): boolean {
    return this.data.length === 0 && this.message.headers?.code === NO_RESPONDERS;
  }

  text(): string {
    return this.message.string();
  }

  header(name: string): string | undefined {
    return this.message.headers?.get(name, nats.Match.IgnoreCase) || undefined;
  }
}

function omitServers({ servers: _servers, ...rest }: nats.ConnectionOptions): nats.ConnectionOptions {
  return rest;
}

/** A bare sign in a password would move a part of it to where error messages show it. */
function isSoundUrl(server: string): boolean {
  const url = parseUrl(server);
  return url !== null && !(url.pathname + url.search + url.hash).includes('@');
}

function parseUrl(server: string): URL | null {
  return URL.parse(server.includes('://') ? server : `nats://${server}`);
}

/** The client ignores the credentials and the scheme of a URL. */
function settingsInUrl(server: string): nats.ConnectionOptions {
  const url = parseUrl(server)!;
  const [user, pass] = [url.username, url.password].map((part) => unescape(part));
  return { ...(pass ? { user, pass } : user && { token: user }), ...(url.protocol === 'tls:' && { tls: {} }) };
}
