import { headers, type Msg } from 'nats';
import { eventually } from '../support/eventually';
import { type TestApp, TestHub } from '../support/test-hub';
import { Probe } from './plain-client';

let hub: TestHub;
let silo: TestApp;
let heard: Msg[];

beforeEach(async () => {
  hub = await TestHub.create();
  silo = await hub.silo([Probe], { callTimeout: '2s' });
  heard = [];
});

async function onTick(handle: (message: Msg, count: number) => unknown): Promise<void> {
  const connection = await hub.connect();
  connection.subscribe(`${hub.name}.tick.>`, { callback: (_error, tick) => void handle(tick, heard.push(tick)) });
  await connection.flush();
}

const acknowledged = (): Promise<void> => eventually(async () => expect(await silo.reminders.list()).toEqual([]));

describe('a tick subject', () => {
  it("brings another program's tick, in Nest's envelope, until a reply that is no error", async () => {
    const dueTime = new Date();
    await silo.reminders.register({ type: 'mail', key: 'a.b', name: 'new day', dueTime, payload: new Date(0) });
    await eventually(async () => expect((await silo.reminders.list())[0]!.lastError).toMatch(/nothing subscribes/));
    const error = headers();
    error.set('Nats-Service-Error', 'no ink');
    await onTick((tick, count) => tick.respond('', count === 1 ? { headers: error } : {}));

    await acknowledged();
    const pattern = `${hub.name}.tick.mail.a%2Eb.new%20day`;
    const times = { scheduledTime: dueTime.toISOString(), firstTickTime: dueTime.toISOString() };
    const payload = { $date: '1970-01-01T00:00:00.000Z' };
    const data = { type: 'mail', key: 'a.b', name: 'new day', ...times, missed: 0, payload };
    expect(heard).toHaveLength(2);
    for (const tick of heard) {
      expect([tick.subject, tick.json()]).toEqual([pattern, { pattern, data, id: expect.any(String) as string }]);
    }
  });

  it('brings a tick again that was heard but not answered', async () => {
    await onTick((tick, count) => count > 1 && tick.respond('thanks'));
    await silo.reminders.register({ type: 'mail', key: 'k', name: 'n', dueTime: 0 });

    await acknowledged();
    expect(heard).toHaveLength(2);
  });

  it("shows a grain's tick to an observer, whose reply does not acknowledge it", async () => {
    await onTick((tick) => tick.respond('seen'));
    Probe.answer = () => Probe.received.length === 1 && Promise.reject(new Error('not this time'));
    await silo.reminders.register({ type: Probe, key: 'k', name: 'n', dueTime: 0 });

    await acknowledged();
    expect(Probe.received).toHaveLength(2);
    await eventually(() =>
      expect(heard.map(({ subject }) => subject)).toEqual([0, 1].map(() => `${hub.name}.tick.probe.k.n`)),
    );
  });
});
