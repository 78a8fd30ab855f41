import { DurableAccess } from '@granary/durable';
import fc from 'fast-check';
import { headers, type Msg, type NatsConnection } from 'nats';
import { Alarm } from '../fixtures/alarm-silo';
import { ALL_ROUND, Mirror } from '../fixtures/all-round-silo';
import { Call } from '../fixtures/calling';
import { Purse } from '../fixtures/cluster-grains';
import { Approval, Chain } from '../fixtures/flow-silo';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import type { SiloProcess } from '../support/silo-process';
import { type TestApp, TestHub } from '../support/test-hub';
import { mutationsOf } from './mutations';

const SEED = 20_270_102;
const grain = { type: 'purse', key: 'k' };
const work = {
  name: 'steps.add',
  input: '1',
  instanceId: 'i',
  token: 't',
  attempt: 1,
  timeoutMs: 500,
  isSuspect: false,
};
const call = ['k', [], 500, [{ ...grain, method: 'm', turnId: 1 }]];

const HEADINGS: Record<string, string[]> = { call: ['call', 'purse', 'balance'], offer: ['offer', 'mirror', 'back'] };

/** Sound bodies for what only silos send, or what a client's tour leaves out. */
const SILO_TALK: [string, unknown][] = [
  ['call', call],
  ['offer', ['0', ...call.slice(1)]],
  ['activity', ['me-1', work]],
  ['activity-report', ['me-1', { value: '1' }]],
  ['activity-heartbeat', ['me-1']],
  ['declare', [{ type: 'other', kind: 'worker', methods: ['m'] }]],
  ['inbox', { ...grain, dueAt: 0 }],
  ['instance-due', { type: 'chain@', key: 'k' }],
  ['reminder-due', { id: 'alarm k n', dueAt: 0 }],
  [
    'write-reminder',
    { key: { type: 'alarm', key: 'k', name: 'n' }, schedule: { cron: '* * * * * *', timeZone: 'UTC', missed: 'once' } },
  ],
  [
    'write-reminder',
    { key: { type: 'alarm', key: 'k', name: 'p' }, schedule: { due: 0, periodMs: 1000, missed: 'skip' } },
  ],
  ['tick', { id: 'alarm k n', type: 'alarm', key: 'k', name: 'n' }],
  [
    'signals',
    [
      {
        ...grain,
        method: 'balance',
        encodedArgs: '[]',
        due: { at: 1 },
        messageId: 'm',
        envelope: { replyTo: { ...grain, token: 't' } },
      },
    ],
  ],
];

let hub: TestHub;
let silo: SiloProcess;
let client: TestApp;
let connection: NatsConnection;
let node: string;
/** The first body of each service that the tour has called. */
let overheard: Map<string, unknown>;

/** Uses each part of the silo, on keys of its own. */
async function tour(key: string): Promise<void> {
  const { grains, reminders, client: durable } = client;
  await grains.signal(Purse, key).deposit(5);
  await reminders.register({ type: Alarm, key, name: 'once', dueTime: 0, payload: 1 });
  await reminders.list({ type: Alarm, key });
  const id = await durable.startNew(Approval, { input: 0, instanceId: key });
  await durable.raiseEvent(id, 'approval', 'me');
  expect(await durable.waitForCompletion(id, { timeout: '20s' })).toEqual(['me', 5]);
  expect(await durable.run(Chain, { input: 0 })).toBe(3);
  await durable.getStatus(id, { showHistory: true });
  await durable.getStatusBy({ instanceIdPrefix: key });
  expect(await grains.get(Mirror).back('x'.repeat(600_000))).toHaveLength(600_000);
  await eventually(async () => expect(await grains.get(Purse, key).balance()).toBe(5));
  await eventually(async () => expect(await grains.get(Alarm, key).ticks()).toHaveLength(1));
}

function publish(path: string, body: unknown, { reply = '', piece = '' } = {}): void {
  const options = { reply, headers: headers() };
  if (piece) options.headers.set('Granary-Piece', piece);
  connection.publish(`${hub.name}.${path}`, body instanceof Uint8Array ? body : JSON.stringify(body), options);
}

/** Sends each body in a frame of its own, and waits until the silo has answered them all. */
async function callWith(
  service: string,
  bodies: unknown[],
  heading: unknown = HEADINGS[service] ?? service,
): Promise<void> {
  const sender = `fuzz-${service}`;
  let answers = 0;
  const subscription = connection.subscribe(`${hub.name}._.node.${sender}`, {
    callback: (_error, frame) =>
      void (answers += frame.json<unknown[][][]>()[3]!.flatMap((run) => run.slice(2)).length),
  });
  bodies.forEach((body, id) => publish(`_.node.${node}`, [sender, id, [[heading, body]], []]));
  await eventually(() =>
    expect({ service, answers, crash: crash() }).toEqual({ service, answers: bodies.length, crash: undefined }),
  );
  subscription.unsubscribe();
}

const crash = (): string | undefined => (silo.output.includes('Node.js v') ? silo.output.slice(-2000) : undefined);

async function expectUnharmed(): Promise<void> {
  await connection.flush();
  await Promise.race([tour('after'), silo.exited]);
  expect(crash()).toBeUndefined();
  expect(silo.output).not.toMatch(/Lost the connection|NATS reports|reader closed|lease/);
  expect(await silo.stop()).toBe(0);
}

beforeEach(async () => {
  hub = await TestHub.create();
  silo = await hub.spawn('all-round-silo', { lease: '30s', callTimeout: '5s', drainTimeout: '5s' });
  [client, connection] = await Promise.all([hub.client(), hub.connect()]);
  node = (await client.app.get(DurableAccess).runtime()).hub.directory.map.data.members[0]!.node;
  overheard = new Map();
  const overhear = (_error: unknown, frame: Msg): void => {
    if (frame.headers) return;
    for (const [heading, body] of frame.json<[string | string[], unknown][][]>()[2]!) {
      const service = [heading].flat()[0]!;
      if (!overheard.has(service)) overheard.set(service, body);
    }
  };
  const taps = [`node.${node}`, 'silos'].map((path) =>
    connection.subscribe(`${hub.name}._.${path}`, { callback: overhear }),
  );
  await connection.flush();
  await tour('before');
  await Promise.all(taps.map((tap) => tap.drain()));
});

describe('a silo keeps serving, and stops cleanly', () => {
  it('after calls of every wrong shape to each of its services', async () => {
    const { app } = await startEmbedded(ALL_ROUND);
    const services = (await app.get(DurableAccess).runtime()).hub.messenger.services.names;
    expect(services).toEqual(expect.arrayContaining([...SILO_TALK.map(([service]) => service), 'start']));
    const anyShape = { ...grain, id: 'before', limit: 1, top: 1 };

    for (const service of services) {
      const samples = [...overheard, ...SILO_TALK].filter(([name]) => name === service).map(([, body]) => body);
      await callWith(service, (samples.length > 0 ? samples : [anyShape]).flatMap(mutationsOf));
    }
    for (const heading of mutationsOf(HEADINGS.call)) await callWith('call', [call], heading);
    await expectUnharmed();
    // What they have left in the database must not harm the next silo either.
    silo = await hub.spawn('all-round-silo', { drainTimeout: '5s' });
    await tour('next');
  });

  it('after malformed messages on each of its subjects', async () => {
    const address = `${hub.name}._.node.other`;
    const frame = ['me', 0, [['ping', 0]], [[0, 1, { name: 'Error', message: 'm', fields: {} }]]];
    const envelope = (path: string, data: unknown): [string, unknown] => [
      path,
      { pattern: `${hub.name}.${path}`, data, id: 1 },
    ];
    const reminder = { type: 'alarm', key: 'k', name: 'n' };
    const samples: [string, unknown][] = [
      ...[`node.${node}`, 'silos', 'type.mirror', 'probe.purse'].map((path): [string, unknown] => [`_.${path}`, frame]),
      ['_.workers', [address, [['mirror', 1]]]],
      ['_.activities', [address, [['steps.other', 1]]]],
      ['_.broadcast.mirror', ['me', '0', 'back', '[1]']],
      ...['map', 'farewell', 'arrivals', `reply.${node}.0`].map((path): [string, unknown] => [`_.${path}`, address]),
      envelope('grain.purse.k.balance', { $args: [{ $map: [[1, 2]] }] }),
      envelope('grain.stray.k.m', 1),
      envelope('signal.purse.k.balance', 1),
      ['reminder.register', { ...reminder, dueTime: '1h', period: '1h', missed: 'skip', payload: 1 }],
      ['reminder.register', { ...reminder, cron: '0 9 * * *', timeZone: 'UTC' }],
      ['reminder.list', { type: 'alarm', key: 'k', after: reminder, limit: 1 }],
      ['reminder.unregister', reminder],
      ['orchestration.start.approval', { input: 1, instanceId: 'i', ifExists: 'return' }],
      ['orchestration.status.before', { showHistory: true }],
      ['orchestration.event.i.other', 1],
    ];
    const noise = fc.sample(fc.uint8Array(), { seed: SEED, numRuns: 10 });
    for (const [path, sample] of samples) {
      for (const body of [...mutationsOf(sample), ...noise]) publish(path, body, { reply: '_INBOX.fuzz' });
      for (const reply of ['*', '>', 'a..b', 'é'.repeat(1970)]) publish(path, sample, { reply });
      await connection.flush();
    }
    for (const piece of ['a', 'a 0', 'a 0 0', 'b 1 2', 'c 0 1', 'c 1 1', 'd 0 -1', 'd NaN NaN', 'e 0 1e300']) {
      for (const reply of ['', '_INBOX.fuzz']) publish(`_.node.${node}`, frame, { piece, reply });
    }
    for (const range of [
      '0.1e300',
      '-1e300.2e300',
      '-Infinity.Infinity',
      'x.y',
      '-9000000000000000.9000000000000001',
    ]) {
      connection.publish(`${hub.name}._.bounce.${node}.${range}`, '', { headers: headers(503, 'No Responders') });
    }
    const unreadable = Object.assign(headers(), { encode: () => Buffer.from('NATS/1.0 x\r\na b\0: c\r\n\r\n') });
    for (const [path] of samples) connection.publish(`${hub.name}.${path}`, '', { headers: unreadable });
    await callWith('ping', [0]);
    await expectUnharmed();
  });

  it("after malformed replies from another program's worker", async () => {
    const replies = mutationsOf({ err: { code: 'c', message: 'm' }, response: { $date: null }, isDisposed: true });
    const answer = (_error: unknown, request: Msg): void => {
      const { id, data } = request.json<{ id: string; data: number }>();
      const reply = replies[data];
      request.respond(JSON.stringify(reply?.constructor === Object ? { ...reply, id } : reply));
    };
    connection.subscribe(`${hub.name}.activity.foreign`, { callback: answer });
    await connection.flush();

    const runs = replies.map((_reply, input) => client.client.run(Call, { input: { name: 'foreign', input } }));
    const ends = await Promise.all(
      runs.map((run) =>
        run.then(
          () => 'completed',
          ({ code }: { code: string }) => code,
        ),
      ),
    );
    expect(new Set(ends)).toEqual(new Set(['completed', 'GRANARY_ORCHESTRATION_FAILED']));
    await expectUnharmed();
  });
});
