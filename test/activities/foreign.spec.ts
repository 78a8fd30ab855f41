import { Controller } from '@nestjs/common';
import { MessagePattern, RpcException, Transport } from '@nestjs/microservices';
import { Test } from '@nestjs/testing';
import { headers, type Msg } from 'nats';
import { Call } from '../fixtures/calling';
import { afterTest, TestHub } from '../support/test-hub';
import { call, causeOf } from './call';

const retry = { attempts: 2, delay: 1 };

async function start(answer: (request: Msg) => unknown) {
  const hub = await TestHub.create();
  const [{ client }, nats] = await Promise.all([hub.silo([Call]), hub.connect()]);
  const requests: Msg[] = [];
  const callback = (_: unknown, request: Msg): void => void (requests.push(request), answer(request));
  nats.subscribe(`${hub.name}.activity.mail.send`, { queue: 'workers', callback });
  await nats.flush();
  return { hub, client, requests };
}

const dataOf = (request: Msg): string => request.json<{ data: string }>().data;

describe('an activity in a foreign worker', () => {
  it('is served by a stock @MessagePattern handler', async () => {
    const hub = await TestHub.create();
    const received: unknown[] = [];
    @Controller()
    class Mailer {
      @MessagePattern(`${hub.name}.activity.mail.send`)
      send(to: unknown): unknown {
        received.push(to);
        if (to === 'busy') throw new RpcException('try later');
        if (to === 'nobody') throw new RpcException({ message: 'no such user', code: 'NO_USER', nonRetryable: true });
        return to === 'quiet' ? undefined : to;
      }
    }
    const module = await Test.createTestingModule({ controllers: [Mailer] }).compile();
    const options = { servers: [hub.natsUrl], queue: 'mailers' };
    const service = module.createNestMicroservice({ transport: Transport.NATS, options, logger: false });
    await service.listen();
    afterTest(() => service.close());
    const { client } = await hub.silo([Call]);

    for (const to of [{ at: new Date(5), err: 1 }, 0, false, null])
      expect(await call(client, 'mail.send', to)).toEqual(to);
    expect(await call(client, 'mail.send', 'quiet')).toBeUndefined();
    expect(await causeOf(call(client, 'mail.send', 'busy', { retry }))).toMatchObject({ message: 'try later' });
    const refusal = await causeOf(call(client, 'mail.send', 'nobody', { retry }));
    expect(refusal).toMatchObject({ message: 'no such user', code: 'NO_USER' });
    expect(received.slice(5)).toEqual(['busy', 'busy', 'nobody']);
  });

  it('is served by a plain subscriber, whose reply is the result', async () => {
    const { client } = await start((request) => request.respond(dataOf(request)));
    expect(await call(client, 'Mail.Send', '{"response":{"$bigint":"2"}}')).toEqual({ response: 2n });
    expect(await call(client, 'mail.send', '')).toBeUndefined();
  });

  it('fails by the error headers, and is retried under one key unless the status blames the request', async () => {
    const { client, requests } = await start((request) => {
      const failure = headers();
      failure.set('Nats-Service-Error', 'it went wrong');
      failure.set('Nats-Service-Error-Code', dataOf(request));
      request.respond(dataOf(request) === '400' ? '{"error":{"code":"NO_USER"}}' : '', { headers: failure });
    });
    for (const status of ['500', '429'])
      expect(await causeOf(call(client, 'mail.send', status, { retry }))).toMatchObject({ message: 'it went wrong' });
    expect(await causeOf(call(client, 'mail.send', '400', { retry }))).toMatchObject({ code: 'NO_USER' });
    const header = (name: string) => requests.map((request) => request.headers!.get(`Granary-${name}`));
    expect(header('Attempt')).toEqual(['1', '2', '1', '2', '1']);
    const keys = header('Idempotency-Key');
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 2, 4]);
  });

  it('fails at once on a reply that is no value, or an input that NATS cannot carry', async () => {
    const { client, requests } = await start((request) => request.respond(Buffer.from(dataOf(request), 'latin1')));
    for (const reply of ['{oops', '"\xff"', '{"$date":"never"}'])
      expect(await causeOf(call(client, 'mail.send', reply, { retry }))).toMatchObject({
        code: 'GRANARY_INVALID_VALUE',
      });
    const error = await causeOf(call(client, 'mail.send', 'x'.repeat(2e6), { retry }));
    expect(error.code).toBe('GRANARY_VALUE_TOO_LARGE');
    expect(requests).toHaveLength(3);
  });

  it('times out if no reply comes', async () => {
    const { client, requests } = await start(() => undefined);
    const error = await causeOf(call(client, 'mail.send', 1, { retry, timeout: 200 }));
    expect(error.code).toBe('GRANARY_ACTIVITY_TIMEOUT');
    expect(requests.map((request) => request.headers!.get('Granary-Attempt'))).toEqual(['1', '2']);
  });
});
