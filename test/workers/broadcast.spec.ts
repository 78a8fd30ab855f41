import { Grain, GrainContext, GrainMethod, StatelessWorker } from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { failureOf, useScript } from '../support/script';
import { logged, TestHub } from '../support/test-hub';

const script = useScript();

@StatelessWorker('cache', { maxLocalWorkers: 2 })
class Cache {
  constructor(private readonly ctx: GrainContext) {}

  onDeactivate() {
    return script.step('deactivated');
  }

  @GrainMethod() fill(step = 'filled') {
    return script.step(step);
  }

  @GrainMethod() drop(reasons: string[]) {
    script.events.push(`${this.ctx.key} dropped: ${reasons.pop()}`);
  }

  @GrainMethod() fail() {
    throw new Error('no');
  }
}

@Grain('editor')
class Editor {
  constructor(private readonly ctx: GrainContext) {}

  @GrainMethod() edit() {
    return this.ctx.grains.broadcast(Cache).drop(['edited']);
  }
}

describe('a broadcast', () => {
  it('reaches each live activation of the key once, from a host, a client or a grain, and activates none', async () => {
    const hub = await TestHub.create();
    const hosts = [await hub.silo([Cache, Editor]), await hub.client([Cache])];
    const client = await hub.client();
    await Promise.all(hosts.flatMap(({ grains }) => ['0', '0', 'other'].map((key) => grains.get(Cache, key).fill())));
    script.reset();

    await client.grains.broadcast(Cache, 'unused').drop(['unheard']);
    await hosts[0]!.grains.broadcast(Cache).drop(['by a host']);
    await client.grains.broadcast(Cache).drop(['by a client']);
    await client.grains.get(Editor, 'a').edit();

    const expected = ['by a client', 'by a host', 'edited'].flatMap((why) => Array(4).fill(`0 dropped: ${why}`));
    await eventually(() => expect(script.events.toSorted()).toEqual(expected));
  });

  it('waits its turn at a busy activation, without holding up the sender', async () => {
    const { grains } = await startEmbedded([Cache]);
    const gate = script.hold('busy');
    const busy = grains.get(Cache).fill('busy');
    await gate.reached;
    await grains.broadcast(Cache).drop(['stale']);
    expect(script.events).toEqual(['busy']);
    gate.open();
    await busy;
    await script.seen('0 dropped: stale');
  });

  it('does not keep an activation alive, nor bring back one that is leaving', async () => {
    const { grains } = await startEmbedded([Cache], { idleTimeout: '200ms' });
    const gate = script.hold('deactivated');
    await grains.get(Cache).fill();
    await eventually(async () => {
      await grains.broadcast(Cache).drop(['early']);
      expect(script.events).toContain('deactivated');
    });
    await grains.broadcast(Cache).drop(['late']);
    gate.open();
    await grains.get(Cache, 'other').fill();
    await script.seen('deactivated', 2);
    expect(script.events).not.toContain('0 dropped: late');
  });

  it('logs a method that throws', async () => {
    const { grains } = await startEmbedded([Cache]);
    await grains.get(Cache).fill();
    await grains.broadcast(Cache).fail();
    await eventually(() => expect(logged).toContain("A broadcast to cache('0').fail failed: no"));
  });

  it('is refused for a grain, an unknown type or method, and a value that NATS would not carry', async () => {
    const { grains } = await (await TestHub.create()).silo([Cache, Editor]);
    const attempts = [
      grains.broadcast(Editor).edit(),
      grains.broadcast<Cache>('nothing').fill(),
      grains.broadcast<Editor>('cache').edit(),
      grains.broadcast(Cache).drop(['x'.repeat(2 ** 21)]),
    ];
    expect((await Promise.all(attempts.map(failureOf))).map(({ code }) => code)).toEqual([
      'GRANARY_NOT_ALLOWED',
      'GRANARY_UNKNOWN_TYPE',
      'GRANARY_UNKNOWN_METHOD',
      'GRANARY_VALUE_TOO_LARGE',
    ]);
  });
});
