import { GrainMethod, StatelessWorker } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { logged, TestHub } from '../support/test-hub';
import { failure, PlainClient, Probe } from './plain-client';

@StatelessWorker('probe')
class ProbeWorker {
  @GrainMethod()
  take(...args: unknown[]): void {
    Probe.received.push(args);
  }
}

type Case = [path: string, body: string | Buffer, status: number, code: string];

function casesFor(prefix: string): Case[] {
  const subjects = [
    '',
    '.probe',
    '.probe.k',
    '.probe.a.b.take',
    '.probe.100%.take',
    '.probe.%FF.take',
    '.other.a.b.take',
  ];
  const names = [`.probe.${'k'.repeat(257)}.take`, '.9lives.k.take', '._probe.k.take'];
  const methods = [
    'constructor',
    'onActivate',
    'hidden',
    'receiveReminder',
    '__proto__',
    'toString',
    '(reminders)',
    'Take',
  ];
  const bodies = ['{"a":', 'hello', '{"$args":1}', '{"$args":[],"b":1}', '{"$date":"soon"}', '{"$bigint":1.5}'];
  const otherBodies = [Buffer.from([0x22, 0xff, 0x22]), '['.repeat(50_000) + ']'.repeat(50_000)];
  return [
    ...subjects.map((rest): Case => [prefix + rest, '', 400, 'INVALID_SUBJECT']),
    ...names.map((rest): Case => [prefix + rest, '', 400, 'INVALID_ARGUMENT']),
    ...methods.map((method): Case => [`${prefix}.probe.k.${method}`, '', 404, 'UNKNOWN_METHOD']),
    ...[...bodies, ...otherBodies].map((body): Case => [`${prefix}.probe.k.take`, body, 400, 'INVALID_VALUE']),
  ];
}

const onSilo: Case[] = [
  ...casesFor('grain'),
  ...casesFor('signal'),
  ['grain.other.k.take', '', 404, 'UNKNOWN_TYPE'],
  ['signal.other.k.take', '', 404, 'UNKNOWN_TYPE'],
  ['reminder', '', 400, 'INVALID_SUBJECT'],
  ['reminder.delete', '', 400, 'INVALID_SUBJECT'],
  ['reminder.register.now', '', 400, 'INVALID_SUBJECT'],
  ['reminder.register', '', 400, 'INVALID_ARGUMENT'],
  ['reminder.unregister', '{"type":"probe","key":"k"}', 400, 'INVALID_ARGUMENT'],
  ['reminder.register', '{"type":"probe","key":"k","name":"n"}', 400, 'INVALID_SCHEDULE'],
  ['reminder.list', '{"kind":"probe"}', 400, 'INVALID_ARGUMENT'],
];

let hub: TestHub;
let client: PlainClient;
beforeEach(async () => {
  hub = await TestHub.create();
  client = await PlainClient.connect(hub);
});

describe.each([
  ['nobody else listens', false],
  ['someone subscribes to everything', true],
])('while %s', (_situation, isWatched) => {
  beforeEach(async () => void (isWatched && (await client.watchEverything())));
  const failures = (): string[] => logged.filter((line) => line.startsWith('A message on'));

  it.each([
    ['a silo', () => hub.silo([Probe]), onSilo],
    ['a host on NATS alone', () => hub.client([ProbeWorker]), casesFor('grain')],
  ])('%s answers and logs each malformed message, and runs none', async (_host, start, cases) => {
    await start();
    const answers = cases.map(async ([path, body]) => ({ path, ...(await client.ask(path, body)) }));
    for (const [path, body] of cases) client.connection.publish(`${hub.name}.${path}`, body);

    expect(await Promise.all(answers)).toMatchObject(
      cases.map(([path, , status, code]) => ({ path, ...failure(status, `GRANARY_${code}`) })),
    );
    await eventually(() => expect(failures()).toHaveLength(2 * cases.length));
    expect(await client.ask('grain.PROBE.k.take', 1)).toEqual({ body: null });
    expect(Probe.received).toEqual([[1]]);
  });

  it('a call to a grain whose silos are away is told so', async () => {
    await (await hub.silo([Probe])).app.close();
    await hub.silo([]);
    expect(await client.ask('grain.probe.k.take')).toMatchObject(
      failure(503, 'GRANARY_UNAVAILABLE', /signal would wait/),
    );
  });

  it('a malformed call to a worker whose hosts are away gets its error', async () => {
    await hub.silo([]);
    await (await hub.client([ProbeWorker])).app.close();
    expect(await client.ask('grain.probe.a.b.take')).toMatchObject(failure(400, 'GRANARY_INVALID_SUBJECT', /%2E/));
  });

  it('a hub with no silo answers for a type that nobody hosts', async () => {
    await hub.client([ProbeWorker]);
    const [status, code] = isWatched ? [504, 'GRANARY_OUTCOME_UNKNOWN'] : [503, 'GRANARY_UNAVAILABLE'];
    expect(await client.ask('grain.other.k.take')).toMatchObject(failure(status, code, /Check the name/));
  });
});
