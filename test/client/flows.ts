import { Injectable, type Provider } from '@nestjs/common';
import {
  Activity,
  type DurableClient,
  type GranaryOptions,
  type OrchestrationContext,
  Orchestrator,
  type RuntimeStatus,
} from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { runSql } from '../support/sql';
import { type TestApp, TestHub } from '../support/test-hub';

@Injectable()
export class Steps {
  @Activity('steps.echo')
  echo(value: unknown): unknown {
    return value;
  }

  @Activity('steps.fail')
  fail(message: string): never {
    throw new RangeError(message);
  }
}

@Orchestrator('echo')
export class Echo {
  *run(ctx: OrchestrationContext, input?: unknown) {
    return yield* ctx.activities(Steps).echo(input);
  }
}

@Orchestrator('failing')
export class Failing {
  *run(ctx: OrchestrationContext) {
    yield* ctx.activities(Steps).fail('out of range');
  }
}

/** Gives the first so many events named `item`. */
@Orchestrator('collect')
export class Collect {
  *run(ctx: OrchestrationContext, count: number = 1) {
    const items: unknown[] = [];
    while (items.length < count) items.push(yield* ctx.waitForExternalEvent('item'));
    return items;
  }
}

export const FLOWS = [Steps, Echo, Failing, Collect];

export type Start = (providers: Provider[], options?: GranaryOptions) => Promise<TestApp>;

export const ON_NATS_ALONE: [string, Start] = [
  'from a process on NATS alone',
  async (providers, options) => {
    const hub = await TestHub.create();
    await hub.silo(providers, options);
    return hub.client([], { limits: options?.limits });
  },
];

export const EMBEDDED: [string, Start] = ['embedded', startEmbedded];

/** Between them, they cover both SQL dialects, and a client both inside and outside a silo. */
export const SET_UPS = [ON_NATS_ALONE, EMBEDDED];

export function reaches(client: DurableClient, id: string, runtimeStatus: RuntimeStatus): Promise<void> {
  return eventually(async () => expect(await client.getStatus(id)).toMatchObject({ runtimeStatus }));
}

export function refusal(code: string, message: RegExp = /./): object {
  return { code: `GRANARY_${code}`, message: expect.stringMatching(message) as string };
}

/** The names of the tables in which the hub has anything of an instance. */
export async function tablesInUse({ databaseUrl, name }: TestHub): Promise<string[]> {
  const tables = ['instances', 'histories', 'pieces', 'inbox'];
  const query = tables.map((table) => `SELECT '${table}' AS name FROM granary_${table} WHERE hub = '${name}'`);
  return (await runSql<{ name: string }>(databaseUrl, query.join(' UNION '))).map((row) => row.name);
}
