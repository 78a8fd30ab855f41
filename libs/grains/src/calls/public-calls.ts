import type { Hub } from '@granary/cluster';
import { GranaryError, ignore, parseKey, parseTypeName } from '@granary/core';
import type { Message, PublicRequest } from '@granary/transport';
import { unknownType } from '../grain-type';
import type { Host } from '../hosting/host';
import { ANOTHER_PROGRAM, type Router } from './router';
import type { TypeFinder } from './type-finder';

const PLAIN_TYPE = /^[a-z][a-z0-9_-]{0,63}$/;

/** Serves `<hub>.grain.<type>.<key>.<method>`, with one queue group for each type. */
export class PublicCalls {
  constructor(
    private readonly hub: Hub,
    private readonly hosts: ReadonlyMap<string, Host>,
    private readonly router: Router,
    private readonly types: TypeFinder,
  ) {}

  start(): void {
    const { messenger, publicServer, silo } = this.hub;
    messenger.serve('kind', (type: string) => JSON.stringify(this.hosts.get(type)?.definition.kind ?? 'nobody'));
    for (const type of this.hosts.keys()) {
      messenger.listen(this.types.probeAddress(type), 'probes');
      publicServer.serve(`grain.${type}`, type, (request) => this.call(request));
    }
    // No type has a name that begins with "_".
    if (silo) publicServer.watch('grain', '_strays', (message) => void this.answerIfStray(message).catch(ignore));
  }

  private call(request: PublicRequest): Promise<unknown> {
    const { type, key, method } = addressOf(request, 'grain');
    return this.router.call({ type, key }, method, request.arguments, ANOTHER_PROGRAM);
  }

  /** Hears every call, and answers those that no type's queue group has taken. */
  private async answerIfStray(message: Message): Promise<void> {
    const { publicServer, directory, settings } = this.hub;
    const type = message.subject.split('.', 3)[2] ?? '';
    if (this.hosts.has(type)) return;
    // No queue group has such a name. It is malformed, or another spelling of a sound one.
    if (!PLAIN_TYPE.test(type)) return publicServer.answer(message, (request) => this.call(request));
    const presence = await this.types.probe(type);
    if (presence !== 'nobody' && presence !== 'silence') return;
    await directory.refresh();
    const isKnown = this.types.kindOf(type) !== undefined;
    // A host that is slow to answer the probe may still answer the call.
    if (isKnown && presence === 'silence') return;
    await publicServer.answer(message, (request) => {
      addressOf(request, 'grain');
      if (!isKnown) throw unknownType(type, settings.hub);
      throw new GranaryError(
        'GRANARY_UNAVAILABLE',
        `No process that hosts "${type}" is up. A signal would wait for one.`,
      );
    });
  }
}

export function addressOf(request: PublicRequest, prefix: string): { type: string; key: string; method: string } {
  const [type, key, method] = request.tokens(prefix, ['type', 'key', 'method']);
  return { type: parseTypeName(type), key: parseKey(key), method };
}
