import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK } from '../../tools/servers';

/** One connection through the proxy. Nothing that either side does reaches the other once it is `isDetached`. */
export interface Link {
  readonly client: Socket;
  readonly server: Socket;
  isDetached: boolean;
}

type Side = 'client' | 'server';
type Interceptor = (data: Buffer, link: Link) => void;

/** Stands before one of the test's servers, to lose or delay what passes. */
export class FaultProxy {
  /** The server's URL, by way of the proxy. */
  url = '';
  /** Added to every packet, in both directions. */
  delayMs = 0;
  /** Changes what goes to the server. */
  rewrite?: (data: Buffer) => Buffer;
  private serverPort = 0;
  private isCut = false;
  private stalled?: Side;
  private readonly listener = createServer();
  private readonly links = new Set<Link>();
  private trap?: { texts: string[]; spring: Interceptor };

  async open(serverUrl: string): Promise<this> {
    const url = new URL(serverUrl);
    this.redirect(serverUrl);
    this.listener.on('connection', (client) => this.accept(client));
    await once(this.listener.listen(0, LOOPBACK), 'listening');
    url.port = String((this.listener.address() as AddressInfo).port);
    this.url = url.href;
    return this;
  }

  /** Only new connections go to this server, as when a name is given to another. */
  redirect(serverUrl: string): void {
    this.serverPort = Number(new URL(serverUrl).port);
  }

  close(): void {
    this.cut();
    this.listener.close();
  }

  /** Holds back the next packet to the server that has the texts in it, and detaches its link. */
  intercept(...texts: string[]): Promise<Link & { data: Buffer }> {
    return new Promise((resolve) => (this.trap = { texts, spring: (data, link) => resolve({ ...link, data }) }));
  }

  /** Ends every connection, and refuses new ones until `mend`. */
  cut(): void {
    this.isCut = true;
    for (const { client, server } of this.links) for (const socket of [client, server]) socket.destroy();
    this.links.clear();
  }

  /** Keeps back all that one side sends until `mend`, as a link does that loses its packets in one direction. */
  stall(side: Side): void {
    this.stalled = side;
    for (const link of this.links) link[side].pause();
  }

  mend(): void {
    this.isCut = false;
    this.delayMs = 0;
    this.stalled = undefined;
    for (const { client, server } of this.links) for (const socket of [client, server]) socket.resume();
  }

  private accept(client: Socket): void {
    if (this.isCut) return void client.destroy();
    const server = connect(this.serverPort, LOOPBACK);
    const link = { client, server, isDetached: false };
    this.links.add(link);
    client.on('data', (data) => this.springTrap(data, link));
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      const write = this.writerTo(to);
      from.setNoDelay();
      from.on('data', (data) => link.isDetached || write((from === client && this.rewrite?.(data)) || data));
      from.on('error', () => from.destroy());
      from.on('close', () => link.isDetached || to.destroy());
    }
    if (this.stalled) link[this.stalled].pause();
  }

  /** Gives a function that writes to the socket after the delay, in order. */
  private writerTo(socket: Socket): (data: Buffer) => void {
    let waiting = 0;
    let last = Promise.resolve();
    return (data) => {
      if (this.delayMs === 0 && waiting === 0) return void socket.write(data);
      waiting++;
      last = Promise.all([last, sleep(this.delayMs)]).then(() => {
        waiting--;
        socket.write(data);
      });
    };
  }

  private springTrap(data: Buffer, link: Link): void {
    const { trap } = this;
    if (!trap || !trap.texts.every((text) => data.includes(text))) return;
    this.trap = undefined;
    link.isDetached = true;
    trap.spring(data, link);
  }
}
