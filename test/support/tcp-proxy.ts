import { FaultProxy } from './fault-proxy';
import { afterTest } from './test-hub';

export type { Link } from './fault-proxy';

/** A proxy for the length of one test. */
export class TcpProxy extends FaultProxy {
  static async before(serverUrl: string): Promise<TcpProxy> {
    const proxy = await new TcpProxy().open(serverUrl);
    afterTest(() => proxy.close());
    return proxy;
  }
}
