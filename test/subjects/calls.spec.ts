import { NotFoundException } from '@nestjs/common';
import { encodeToken, type Grains } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { range } from '../support/range';
import { logged, TestHub } from '../support/test-hub';
import { failure, PlainClient, Probe } from './plain-client';

const TAKE = 'grain.probe.k.take';
let client: PlainClient;
let grains: Grains;

beforeEach(async () => {
  const hub = await TestHub.create();
  ({ grains } = await hub.silo([Probe]));
  client = await PlainClient.connect(hub);
});

describe('a grain subject', () => {
  it('takes one-way calls in their order, and logs those that fail', async () => {
    for (const index of range(300)) client.publish(TAKE, `${index}`);
    await eventually(() => expect(Probe.received.flat()).toEqual(range(300)));

    Probe.answer = () => Promise.reject(new Error('nobody hears this'));
    client.publish(TAKE, '');
    await eventually(() => expect(logged).toContainEqual(expect.stringMatching(/probe\.k\.take.*nobody hears this/)));
  });

  it('reaches a grain of its own for each key, the same that a reference reaches', async () => {
    const keys = ['abc', 'ABC', 'abc ', 'a.b', '*', '>', 'a\nb', '한글', '%41', 'A', '\0', '\uFFFD', '😀'.repeat(256)];
    for (const [index, key] of keys.entries()) {
      expect((await client.ask(`grain.probe.${encodeToken(key)}.add`, index + 1)).body).toEqual({
        key,
        total: index + 1,
      });
    }
    for (const [index, key] of keys.entries()) expect((await grains.get(Probe, key).add()).total).toBe(index + 1);
  });

  it('reaches one grain however harmless characters and the type are spelled', async () => {
    const spellings = ['probe.a@b:한', 'probe.a%40b%3a%ed%95%9c', 'Probe.%61@b:한', '%70robe.a@b%3A한'];
    for (const [index, spelling] of spellings.entries()) {
      expect((await client.ask(`grain.${spelling}.add`, 1)).body).toEqual({ key: 'a@b:한', total: index + 1 });
    }
  });

  it('reads a body as one argument, several, none or bytes', async () => {
    const bytes = Buffer.from([0xff, 0, 0x7b]);
    for (const body of ['', ' \n', 'null', '[1,2]', '{"$args":[1,"b"]}', '{"$args":[]}', '\uFEFF{"pattern":"x"}']) {
      expect(await client.ask(TAKE, body)).toEqual({ body: null });
    }
    await client.ask(TAKE, bytes, { 'content-type': 'application/octet-stream' });
    await client.ask(TAKE, '', { 'Content-Type': 'application/octet-stream' });

    const json = [[], [], [null], [[1, 2]], [1, 'b'], [], [{ pattern: 'x' }]];
    expect(Probe.received).toEqual([...json, [bytes], [Buffer.alloc(0)]]);
  });

  it('has a JSON form, in and out, for what JSON lacks', async () => {
    const forms: [unknown, unknown][] = [
      [new Date(0), { $date: '1970-01-01T00:00:00.000Z' }],
      [-(2n ** 64n), { $bigint: '-18446744073709551616' }],
      [Buffer.from('hi'), { $bytes: 'aGk=' }],
      [new Map([[1n, new Set(['a'])]]), { $map: [[{ $bigint: '1' }, { $set: ['a'] }]] }],
      [NaN, { $number: 'NaN' }],
      [{ $date: 'my own' }, { $object: { $date: 'my own' } }],
    ];
    const [values, json] = [forms.map(([value]) => value), forms.map(([, form]) => form)];
    Probe.answer = () => values;

    expect((await client.ask(TAKE, json)).body).toEqual(json);
    expect(Probe.received).toEqual([[values]]);
  });

  it('refuses an integer that it would round, and no other long number', async () => {
    const sound = [2 ** 53, 2 ** 70 / 3, 0.12345678901234568, '\\" 9007199254740993', '\n'.repeat(400_000)];
    await client.ask(TAKE, sound);
    const answer = await client.ask(TAKE, '{"id":-9007199254740993}');

    expect(answer).toMatchObject(failure(400, 'GRANARY_INVALID_VALUE', /-9007199254740993.*rounded.*\$bigint/));
    expect(Probe.received).toEqual([[sound]]);
  });

  it('passes on a key named __proto__ as plain data', async () => {
    const text = '{"__proto__":{"isAdmin":true}}';
    Probe.answer = () => Probe.received[0]![0];

    expect(JSON.stringify((await client.ask(TAKE, text)).body)).toBe(text);
    expect([Probe.answer(), {}].map((value) => (value as { isAdmin?: true }).isAdmin)).toEqual([undefined, undefined]);
  });

  it("reports a method's failure in the headers and the body", async () => {
    const fail = (error: Error) => {
      Probe.answer = () => Promise.reject(error);
      return client.ask(TAKE);
    };
    expect(await fail(new NotFoundException('no such order'))).toEqual({
      ...failure(404, 'NotFoundException', /^no such order$/),
      error: 'no such order',
    });
    expect(await fail(Object.assign(new Error('잔액\r\n부족'), { code: 'NO_FUNDS' }))).toEqual({
      ...failure(500, 'NO_FUNDS', /^잔액\r\n부족$/),
      error: '잔액 부족',
    });
    expect(await fail(new Error('x'.repeat(2_000_000)))).toMatchObject(failure(500, 'Error', /^x+$/));
  });

  it('says that the method ran when its result is too large for NATS', async () => {
    Probe.answer = () => 'x'.repeat(1024 * 1024);
    expect(await client.ask(TAKE)).toMatchObject(
      failure(413, 'GRANARY_VALUE_TOO_LARGE', /method ran.*1048578.*1048576/),
    );
    Probe.answer = () => 'x'.repeat(1024 * 1024 - 2);
    expect((await client.ask(TAKE)).body).toHaveLength(1024 * 1024 - 2);
  });
});

describe('a signal subject', () => {
  it('answers once the signal is stored, and drops a repeated Nats-Msg-Id', async () => {
    const ids = ['one', 'one', 'two', undefined, undefined];
    for (const [index, id] of ids.entries()) {
      const answer = await client.ask(
        'signal.probe.a%2Eb.take',
        { $args: [index, 'x'] },
        id ? { 'Nats-Msg-Id': id } : {},
      );
      expect(answer).toEqual({ body: null });
    }
    client.publish('signal.probe.a%2Eb.take', '{"$bigint":"5"}');

    await eventually(() => expect(Probe.received).toEqual([...[0, 2, 3, 4].map((index) => [index, 'x']), [5n]]));
  });
});

describe('the reminder subjects', () => {
  it('register, read, list and unregister, with times as plain text', async () => {
    const address = { type: 'probe', key: 'a.b', name: 'due' };
    const [dueTime, payload] = ['2999-01-01T00:00:00.000Z', { $date: '2000-01-01T00:00:00.000Z' }];
    const times = { firstTickTime: dueTime, nextTickTime: dueTime };
    const stored = { ...address, ...times, period: 90_000, missed: 'once', payload, failures: 0 };

    expect((await client.ask('reminder.register', { ...address, dueTime, period: '90s', payload })).body).toEqual(
      stored,
    );
    expect((await client.ask('reminder.get', address)).body).toEqual(stored);
    expect((await client.ask('reminder.list')).body).toEqual([stored]);
    expect((await client.ask('reminder.list', { after: stored })).body).toEqual([]);
    expect(await client.ask('reminder.unregister', address)).toEqual({ body: null });
    expect(await client.ask('reminder.get', address)).toEqual({ body: null });
  });
});
