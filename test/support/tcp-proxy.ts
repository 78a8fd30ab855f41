import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { LOOPBACK } from '../../tools/servers';
import { afterTest } from './test-hub';

/** One connection through the proxy. Nothing that either side does reaches the other once it is `isDetached`. */
export interface Link {
  readonly client: Socket;
  readonly server: Socket;
  isDetached: boolean;
}

type Interceptor = (data: Buffer, link: Link) => void;

/** Stands before one of the test's servers, to lose or delay what passes. */
export class TcpProxy {
  /** The server's URL, by way of the proxy. */
  url = '';
  private isCut = false;
  private readonly links = new Set<Link>();
  private trap?: { text: string; spring: Interceptor };

  static async before(serverUrl: string): Promise<TcpProxy> {
    const proxy = new TcpProxy();
    const url = new URL(serverUrl);
    const serverPort = Number(url.port);
    const listener = createServer((client) => proxy.accept(client, serverPort)).listen(0, LOOPBACK);
    await once(listener, 'listening');
    url.port = String((listener.address() as AddressInfo).port);
    proxy.url = url.href;
    afterTest(() => {
      proxy.cut();
      listener.close();
    });
    return proxy;
  }

  /** Holds back the next packet to the server that has the text in it, and detaches its link. */
  intercept(text: string): Promise<Link & { data: Buffer }> {
    return new Promise((resolve) => (this.trap = { text, spring: (data, link) => resolve({ ...link, data }) }));
  }

  /** Ends every connection, and refuses new ones until `mend`. */
  cut(): void {
    this.isCut = true;
    for (const { client, server } of this.links) for (const socket of [client, server]) socket.destroy();
    this.links.clear();
  }

  mend(): void {
    this.isCut = false;
  }

  private accept(client: Socket, serverPort: number): void {
    if (this.isCut) return void client.destroy();
    const server = connect(serverPort, LOOPBACK);
    const link = { client, server, isDetached: false };
    this.links.add(link);
    client.on('data', (data) => this.springTrap(data, link));
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      from.setNoDelay();
      from.on('data', (data) => link.isDetached || to.write(data));
      from.on('error', () => from.destroy());
      from.on('close', () => link.isDetached || to.destroy());
    }
  }

  private springTrap(data: Buffer, link: Link): void {
    const { trap } = this;
    if (!trap || !data.includes(trap.text)) return;
    this.trap = undefined;
    link.isDetached = true;
    trap.spring(data, link);
  }
}
