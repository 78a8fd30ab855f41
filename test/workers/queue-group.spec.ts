import { Inject, NotFoundException } from '@nestjs/common';
import { Grain, GrainMethod, StatelessWorker } from 'nestjs-granary';
import { createDatabase, startMysql } from '../../tools/servers';
import type { Slot } from '../fixtures/single-slot';
import { eventually } from '../support/eventually';
import { failureOf, useScript } from '../support/script';
import { afterTest, TestHub } from '../support/test-hub';

const script = useScript();

@StatelessWorker('oven', { maxLocalWorkers: 1 })
class Oven {
  constructor(@Inject('place') private readonly place: string) {}

  @GrainMethod() async bake(step = 'bake') {
    await script.step(step);
    return this.place;
  }

  @GrainMethod() burn(when: Date, shouldThrow: boolean) {
    if (shouldThrow) throw new NotFoundException(this.place);
    return { when, place: this.place };
  }
}

@Grain('pantry')
class Pantry {
  @GrainMethod() look() {}
}

const ovenAt = (place: string) => [Oven, { provide: 'place', useValue: place }];
const times = <T>(count: number, make: () => Promise<T>) => Promise.all(Array.from({ length: count }, make));

describe('a call of a stateless worker', () => {
  it('runs where it is made if it can, even behind a queue, and never touches the network', async () => {
    const hub = await TestHub.create();
    const [here] = [await hub.silo(ovenAt('here')), await hub.silo(ovenAt('there'))];
    const nats = await hub.connect();
    let traffic = '';
    nats.subscribe(`${hub.name}.>`, { callback: (_, message) => void (traffic += message.string()) });
    await nats.flush();

    expect(await times(20, () => here.grains.get(Oven).bake('local'))).toEqual(Array(20).fill('here'));
    await (await hub.client()).grains.get(Oven).bake('remote');
    await eventually(() => expect(traffic).toContain('"remote"'));
    expect(traffic).not.toContain('"local"');
  });

  it('from elsewhere reaches one member of the queue group, in a hub with no database', async () => {
    const hub = await TestHub.create();
    const { grains } = await hub.client();
    const early = grains.get(Oven).bake();
    await Promise.all([hub.client(ovenAt('a')), hub.client(ovenAt('b'))]);
    const places = [await early];
    for (let n = 1; n < 40; n++) places.push(await grains.get(Oven).bake());
    expect(new Set(places)).toEqual(new Set(['a', 'b']));
    expect(script.count('bake')).toBe(40);
  });

  it('is handed on by a full member, with its values and errors intact', async () => {
    const hub = await TestHub.create();
    const [full] = [await hub.client(ovenAt('full')), await hub.client(ovenAt('free'))];
    const oven = (await hub.client()).grains.get(Oven);
    const gate = script.hold('held');
    void full.grains.get(Oven).bake('held');
    await gate.reached;
    const when = new Date(5);
    for (let n = 0; n < 15; n++) {
      expect(await oven.burn(when, false)).toEqual({ when, place: 'free' });
      expect(await failureOf(oven.burn(when, true))).toMatchObject({ status: 404, message: 'free' });
    }
  });

  it('queues when every member is full, and runs once', async () => {
    const hub = await TestHub.create();
    await Promise.all(['a', 'b', 'c'].map((place) => hub.client(ovenAt(place))));
    const { grains } = await hub.client();
    const gate = script.hold('held');
    const calls = times(30, () => grains.get(Oven).bake('held'));
    await script.seen('held', 3);
    await grains.get(Oven, 'another pool').bake();
    expect(script.count('held')).toBe(3);
    gate.open();
    await calls;
    expect(script.count('held')).toBe(30);
  });

  it('that is queued at a member that stops goes to another', async () => {
    const hub = await TestHub.create();
    const leaving = await hub.client(ovenAt('leaving'));
    const { grains } = await hub.client();
    const gate = script.hold('held');
    const [running, queued] = [grains.get(Oven).bake('held'), grains.get(Oven).bake()];
    await grains.get(Oven, 'another pool').bake();
    await hub.client(ovenAt('staying'));
    const closed = leaving.app.close();
    expect(await queued).toBe('staying');
    gate.open();
    expect(await running).toBe('leaving');
    await closed;
  });
});

it('three processes with one slot each run three jobs at the same time', async () => {
  const hub = await TestHub.create();
  const silos = await Promise.all([1, 2, 3].map(() => hub.spawn('single-slot')));
  const slot = (await hub.client()).grains.get<Slot>('slot');
  for (const round of ['one', 'two', 'three']) {
    const jobs = times(3, () => slot.job(round));
    await eventually(() => silos.forEach(({ output }) => expect(output).toContain(`started ${round}`)));
    for (const silo of silos) silo.signal('SIGUSR2');
    expect(new Set(await jobs)).toEqual(new Set(silos.map(({ pid }) => pid)));
  }
});

it('workers keep serving old and new callers while MySQL is down', async () => {
  const mysql = await startMysql();
  afterTest(() => mysql.stop());
  const hub = await TestHub.create({ database: await createDatabase(mysql.adminUrl) });
  const silo = await hub.silo([...ovenAt('silo'), Pantry], { lease: '1s', callTimeout: '1s', drainTimeout: 0 });
  const client = await hub.client();
  await eventually(() => client.grains.get(Pantry, 'a').look());

  await mysql.kill();
  await eventually(() => expect(silo.grains.get(Pantry, 'a').look()).rejects.toThrow('It did not run'));

  for (const { grains } of [silo, client, await hub.client()]) expect(await grains.get(Oven).bake()).toBe('silo');
  const reply = await (await hub.connect()).request(`${hub.name}.grain.oven.new.bake`, '', { timeout: 10_000 });
  expect(reply.json()).toBe('silo');
});
