import { randomBytes } from 'node:crypto';
import type { LoggerService, ModuleMetadata, Provider } from '@nestjs/common';
import { Test, type TestingModule } from '@nestjs/testing';
import { connect, type NatsConnection } from 'nats';
import { DurableClient, GranaryModule, type GranaryOptions, Grains, Reminders } from 'nestjs-granary';
import { createDatabase } from '../../tools/servers';
import { SiloProcess } from './silo-process';

export interface TestApp {
  app: TestingModule;
  grains: Grains;
  reminders: Reminders;
  client: DurableClient;
}

const cleanUps: (() => unknown)[] = [];
let sharedDatabase: Promise<string> | undefined;

/** What the apps in this process have logged during the current test. */
export const logged: string[] = [];
const record = (message: unknown): void => void logged.push(String(message));
const logger: LoggerService = { log: record, warn: record, error: record };

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  logged.length = 0;
});

/** Runs after the current test, in the reverse order of the calls. */
export function afterTest(cleanUp: () => unknown): void {
  cleanUps.push(cleanUp);
}

/** An app in this process, which is closed after the test. */
export async function startApp(options: GranaryOptions, contents: Provider[] | ModuleMetadata = []): Promise<TestApp> {
  const metadata = Array.isArray(contents) ? { providers: contents } : contents;
  const imports = [GranaryModule.forRoot(options), ...(metadata.imports ?? [])];
  const app = await Test.createTestingModule({ ...metadata, imports })
    .setLogger(logger)
    .compile();
  await app.init();
  afterTest(() => app.close());
  return { app, grains: app.get(Grains), reminders: app.get(Reminders), client: app.get(DurableClient) };
}

/** A hub of its own for one test, on the real servers of the test run. */
export class TestHub {
  readonly name = `hub${randomBytes(6).toString('hex')}`;

  private constructor(
    readonly natsUrl: string,
    readonly databaseUrl: string,
  ) {}

  /** The hubs of one test file share a database, unless they are given another. */
  static async create(servers: { nats?: string; database?: string } = {}): Promise<TestHub> {
    const database = servers.database ?? (await (sharedDatabase ??= createDatabase(process.env.TEST_MYSQL_ADMIN_URL!)));
    return new TestHub(servers.nats ?? process.env.TEST_NATS_URL!, database);
  }

  get clientOptions(): GranaryOptions {
    return { hub: this.name, nats: this.natsUrl };
  }

  get siloOptions(): GranaryOptions {
    return { ...this.clientOptions, database: this.databaseUrl };
  }

  silo(contents: Provider[] | ModuleMetadata, options: GranaryOptions = {}): Promise<TestApp> {
    return startApp({ ...this.siloOptions, ...options }, contents);
  }

  /** An app on NATS alone. */
  client(contents: Provider[] | ModuleMetadata = [], options: GranaryOptions = {}): Promise<TestApp> {
    return startApp({ ...this.clientOptions, ...options }, contents);
  }

  /** Starts `test/fixtures/<fixture>.ts` as a silo, without waiting for it. `database: undefined` puts it on NATS alone. */
  launch(fixture: string, options: GranaryOptions = {}, env?: NodeJS.ProcessEnv): SiloProcess {
    const silo = new SiloProcess(fixture, { ...this.siloOptions, ...options }, env);
    afterTest(() => silo.kill());
    return silo;
  }

  spawn(fixture: string, options?: GranaryOptions, env?: NodeJS.ProcessEnv): Promise<SiloProcess> {
    return this.launch(fixture, options, env).ready();
  }

  /** A plain NATS client. */
  async connect(): Promise<NatsConnection> {
    const connection = await connect({ servers: this.natsUrl });
    afterTest(() => connection.close());
    return connection;
  }
}
