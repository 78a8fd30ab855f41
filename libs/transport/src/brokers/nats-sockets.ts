import type { Socket } from 'node:net';
import type { NatsConnection } from 'nats';
import { NodeTransport } from 'nats/lib/src/node_transport.js';

/** Among a connection's options, it asks for the repairs below. The app's own connections go without them. */
export const MENDED_SOCKETS = { hasMendedSockets: true };

/** What the repairs need of the client's transport. The client has no hook for them, so its version is pinned. */
interface Transport {
  options?: Partial<typeof MENDED_SOCKETS>;
  socket?: Socket;
  connected: boolean;
  isGivenUp?: boolean;
  dial: (this: Transport, server: { hostname: string }) => Promise<Socket>;
  _closed: (this: Transport, error?: Error, waitsForWrites?: boolean) => Promise<void>;
}

const transport = NodeTransport.prototype as unknown as Transport;
const { dial, _closed: close } = transport;

transport.dial = async function (server) {
  const socket = await dial.call(this, server);
  if (!this.options?.hasMendedSockets) return socket;
  if (this.isGivenUp) socket.destroy();
  // Without it, Node checks the certificate of a server that is named by its address against "localhost".
  return Object.assign(socket, { _host: server.hostname });
};

transport._closed = function (error, waitsForWrites) {
  if (!this.options?.hasMendedSockets) return close.call(this, error, waitsForWrites);
  // The client forgets the socket of a server that has not greeted in time.
  this.isGivenUp = true;
  if (!this.connected) this.socket?.destroy();
  // On a dead link the last writes never finish, and the client would not reconnect before they have.
  return close.call(this, error, false);
};

interface Protocol {
  sendCommand: (this: Protocol, line: string | Uint8Array, ...payloads: Uint8Array[]) => void;
}

/** The client gives the first line of each message an `ArrayBuffer` of its own, where a slice of Node's pool will do. */
export function poolLines(connection: NatsConnection): NatsConnection {
  const { protocol } = connection as unknown as { protocol: Protocol };
  const send = protocol.sendCommand;
  protocol.sendCommand = (line, ...payloads) =>
    send.call(protocol, typeof line === 'string' ? Buffer.from(line) : line, ...payloads);
  return connection;
}
