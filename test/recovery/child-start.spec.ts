import { Injectable } from '@nestjs/common';
import { Activity, type ActivityContext } from 'nestjs-granary';
import { Child, FAMILY, Parent } from '../fixtures/family-silo';
import { range } from '../support/range';
import { TestHub } from '../support/test-hub';

const AT_ONCE = 3;
const options = { lease: '2s' };

@Injectable()
class Greeter {
  /** A child that had been started twice would bring a second one. */
  readonly keys = new Set<string>();

  @Activity('greet')
  greet(_: void, { idempotencyKey }: ActivityContext): string {
    this.keys.add(idempotencyKey);
    return 'hello';
  }
}

/** Gives the moment at which the silo died, or nothing if the work has fewer points. */
async function killAt(role: string, point: number): Promise<string | undefined> {
  const hub = await TestHub.create();
  const [doomed, spared] = role === 'parent' ? [Parent, Child] : [Child, Parent];
  const victim = await hub.spawn('family-silo', options, { ROLE: role, POINT: String(point) });
  const { client, app } = await hub.silo([spared, Greeter], options);
  const successor = victim.exited.then((end) => (end === 'SIGKILL' ? hub.silo([doomed], options) : undefined));

  expect(await client.waitForCompletion(await client.startNew(Parent, { instanceId: FAMILY }))).toBe('hello');
  expect(await client.getStatusAll()).toMatchObject([
    { instanceId: FAMILY, runtimeStatus: 'Completed' },
    { parentInstanceId: FAMILY, runtimeStatus: 'Completed' },
  ]);
  expect(app.get(Greeter).keys.size).toBe(1);
  await victim.stop();
  await Promise.all([app.close(), (await successor)?.app.close()]);
  return /dying (.*)/.exec(victim.output)?.[1];
}

it.each(['parent', 'child'])(
  "one child runs and its parent finishes, at whichever write or publish the %s's silo is killed",
  async (role) => {
    const moments: (string | undefined)[] = [];
    while (!moments.includes(undefined))
      moments.push(...(await Promise.all(range(AT_ONCE).map((index) => killAt(role, moments.length + index)))));
    expect(new Set(moments)).toEqual(
      new Set(['before a write', 'after a write', 'before a publish', 'after a publish', undefined]),
    );
  },
  180_000,
);
