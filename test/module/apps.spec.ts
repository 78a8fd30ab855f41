import {
  Controller,
  type DynamicModule,
  Injectable,
  Module,
  type ModuleMetadata,
  type OnModuleInit,
  Param,
  Post,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { type MicroserviceOptions, MessagePattern, Payload, Transport } from '@nestjs/microservices';
import type { NatsConnection } from 'nats';
import { GranaryHealth, GranaryModule, Grains } from 'nestjs-granary';
import { LOOPBACK } from '../../tools/servers';
import { Purse, Teller, Till } from '../fixtures/cluster-grains';
import { afterTest, startApp, TestHub } from '../support/test-hub';

const QUIET = { logger: false, abortOnError: false } as const;
const IN_MEMORY = { database: 'sqlite::memory:' };

@Module({})
class AppModule {}

function appWith(granary: DynamicModule, metadata: ModuleMetadata = {}): DynamicModule {
  return { module: AppModule, imports: [granary], providers: [Purse], ...metadata };
}

describe('the modes', () => {
  it('is a silo with NATS and a database, and a client that hosts workers on NATS alone', async () => {
    const hub = await TestHub.create();
    const silo = await hub.silo([Purse]);
    const client = await hub.client([Teller]);
    expect(await client.grains.get(Purse, 'a').deposit(1)).toBe(1);
    expect(await silo.grains.get(Teller).ask('a', 'deposit', 2)).toBe(3);
  });

  it('is embedded without NATS, and keeps nothing of a database in memory', async () => {
    const first = await startApp(IN_MEMORY, [Purse]);
    expect(await first.grains.get(Purse, 'a').deposit(1)).toBe(1);
    await first.app.close();
    expect(await (await startApp(IN_MEMORY, [Purse])).grains.get(Purse, 'a').balance()).toBe(0);
  });

  it("takes the NATS client's options and TypeORM's", async () => {
    const hub = await TestHub.create();
    const { hostname: host, port, username, password, pathname } = new URL(hub.databaseUrl);
    const database = {
      type: 'mysql',
      host,
      port: Number(port),
      username,
      password,
      database: pathname.slice(1),
    } as const;
    await (await hub.silo([Purse])).grains.get(Purse, 'a').deposit(4);
    // Options that are meant for the app's own tables do not touch Granary's.
    const { grains } = await hub.silo([Purse], {
      nats: { servers: [hub.natsUrl] },
      database: { ...database, dropSchema: true, synchronize: true },
    });
    expect(await grains.get(Purse, 'a').balance()).toBe(4);
  });

  it('keeps hubs on the same servers apart, and ignores the case of their names', async () => {
    const [one, two] = [await TestHub.create(), await TestHub.create()];
    const [first, second] = await Promise.all([one.silo([Purse, Till]), two.silo([Purse])]);
    await first.grains.get(Purse, 'a').deposit(5);
    await first.reminders.register({ type: 'purse', key: 'a', name: 'tick', period: '1h' });

    expect(await second.grains.get(Purse, 'a').deposit(1)).toBe(1);
    expect(await second.reminders.list()).toEqual([]);
    await expect(second.grains.get(Till, 'a').payOut('a', 1)).rejects.toMatchObject({ code: 'GRANARY_UNKNOWN_TYPE' });
    const { grains } = await one.client([], { hub: one.name.toUpperCase() });
    expect(await grains.get(Purse, 'a').balance()).toBe(5);
  });
});

describe('the kinds of app', () => {
  it('runs in an application context, with options from forRootAsync', async () => {
    const hub = await TestHub.create();
    const config = {
      module: class ConfigModule {},
      providers: [{ provide: TestHub, useValue: hub }],
      exports: [TestHub],
    };
    const granary = GranaryModule.forRootAsync({
      imports: [config],
      inject: [TestHub],
      useFactory: ({ siloOptions }: TestHub) => Promise.resolve(siloOptions),
    });
    const app = await NestFactory.createApplicationContext(appWith(granary), QUIET);
    afterTest(() => app.close());
    expect(app.get(GranaryHealth).isReady).toBe(true);
    expect(await (await hub.client()).grains.get(Purse, 'a').deposit(2)).toBe(2);

    await app.close();
    expect(app.get(GranaryHealth).isReady).toBe(false);
    await expect(app.get(Grains).get(Purse, 'a').balance()).rejects.toMatchObject({ code: 'GRANARY_UNAVAILABLE' });
  });

  it('runs in an HTTP app', async () => {
    @Controller()
    class PurseController {
      constructor(private readonly grains: Grains) {}

      @Post(':key')
      deposit(@Param('key') key: string): Promise<number> {
        return this.grains.get(Purse, key).deposit(3);
      }
    }
    const app = await NestFactory.create(
      appWith(GranaryModule.forRoot(IN_MEMORY), { controllers: [PurseController] }),
      QUIET,
    );
    afterTest(() => app.close());
    await app.listen(0, LOOPBACK);
    expect(await (await fetch(`${await app.getUrl()}/a`, { method: 'POST' })).json()).toBe(3);
  });

  it('runs in a microservice', async () => {
    const hub = await TestHub.create();
    const pattern = `${hub.name}-deposit`;
    @Controller()
    class PurseController {
      constructor(private readonly grains: Grains) {}

      @MessagePattern(pattern)
      deposit(@Payload() amount: number): Promise<number> {
        return this.grains.get(Purse, 'a').deposit(amount);
      }
    }
    const app = await NestFactory.createMicroservice<MicroserviceOptions>(
      appWith(GranaryModule.forRoot(hub.siloOptions), { controllers: [PurseController] }),
      { ...QUIET, transport: Transport.NATS, options: { servers: [hub.natsUrl] } },
    );
    afterTest(() => app.close());
    await app.listen();
    await app.unwrap<NatsConnection>().flush();
    const reply = await (
      await hub.connect()
    ).request(pattern, JSON.stringify({ pattern, data: 6, id: '1' }), { timeout: 30_000 });
    expect(reply.json()).toMatchObject({ response: 6 });
  });

  it('serves calls from onModuleInit', async () => {
    @Injectable()
    class Seeder implements OnModuleInit {
      balance?: number;

      constructor(private readonly grains: Grains) {}

      async onModuleInit(): Promise<void> {
        this.balance = await this.grains.get(Purse, 'a').deposit(9);
      }
    }
    const { app } = await (await TestHub.create()).silo([Seeder, Purse]);
    expect(app.get(Seeder).balance).toBe(9);
  });
});
