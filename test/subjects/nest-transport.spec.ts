import { Controller, NotFoundException } from '@nestjs/common';
import { ClientProxyFactory, EventPattern, MessagePattern, RpcException, Transport } from '@nestjs/microservices';
import { Test } from '@nestjs/testing';
import { firstValueFrom } from 'rxjs';
import { eventually } from '../support/eventually';
import { afterTest, TestHub } from '../support/test-hub';
import { Probe } from './plain-client';

async function start() {
  const hub = await TestHub.create();
  const transport = { transport: Transport.NATS as const, options: { servers: [hub.natsUrl] } };
  const { reminders } = await hub.silo([Probe]);
  const proxy = ClientProxyFactory.create(transport);
  afterTest(() => proxy.close());
  const send = (path: string, data: unknown) => firstValueFrom(proxy.send<unknown>(`${hub.name}.${path}`, data));
  return { hub, transport, reminders, proxy, send };
}

describe("Nest's own NATS transport", () => {
  it('calls grains, sends signals and events, and manages reminders through ClientProxy', async () => {
    const { hub, proxy, send } = await start();
    expect(await send('grain.probe.a%2Eb.add', 5)).toEqual({ key: 'a.b', total: 5 });
    expect(await send('grain.probe.k.take', { $args: [1, { $bigint: '2' }] })).toBeNull();
    await firstValueFrom(proxy.emit(`${hub.name}.grain.probe.k.take`, 'event'));
    expect(await send('signal.probe.k.take', 'signal')).toBeNull();
    await eventually(() => expect(Probe.received).toEqual([[1, 2n], ['event'], ['signal']]));

    await send('reminder.register', { type: 'probe', key: 'k', name: 'n', dueTime: new Date('2999-01-01') });
    expect(await send('reminder.list', {})).toMatchObject([{ nextTickTime: '2999-01-01T00:00:00.000Z' }]);
  });

  it('gets each failure as an error of ClientProxy', async () => {
    const { send } = await start();
    Probe.answer = () => Promise.reject(new NotFoundException('no such order'));
    await expect(send('grain.probe.k.take', 1)).rejects.toEqual({
      code: 'NotFoundException',
      message: 'no such order',
    });
    await expect(send('grain.probe.a.b.take', 1)).rejects.toMatchObject({ code: 'GRANARY_INVALID_SUBJECT' });
    await expect(send('grain.other.k.take', 1)).rejects.toMatchObject({ code: 'GRANARY_UNKNOWN_TYPE' });
    await expect(send('grain.probe.k.take', { $args: 1 })).rejects.toMatchObject({ code: 'GRANARY_INVALID_VALUE' });
  });

  it('serves ticks with @MessagePattern, which can ask for one again, and with @EventPattern', async () => {
    const { hub, transport, reminders } = await start();
    const messages: unknown[] = [];
    const events: unknown[] = [];

    @Controller()
    class Ticks {
      @MessagePattern(`${hub.name}.tick.mail.*.digest`)
      digest(tick: unknown): void {
        if (messages.push(tick) === 1) throw new RpcException('no ink');
      }

      @EventPattern(`${hub.name}.tick.audit.>`)
      audit(tick: unknown): void {
        events.push(tick);
      }
    }
    const module = await Test.createTestingModule({ controllers: [Ticks] }).compile();
    const service = module.createNestMicroservice(transport);
    await service.listen();
    afterTest(() => service.close());
    await reminders.register({ type: 'mail', key: 'alice', name: 'digest', dueTime: 0, payload: 7 });
    await reminders.register({ type: 'audit', key: 'bob', name: 'check', dueTime: 0 });

    await eventually(async () => expect(await reminders.list()).toEqual([]));
    expect(messages).toMatchObject([{ key: 'alice', payload: 7 }, messages[0]]);
    expect(events).toMatchObject([{ type: 'audit', key: 'bob', name: 'check' }]);
  });
});
