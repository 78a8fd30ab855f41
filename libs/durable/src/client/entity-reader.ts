import type { RemoteService } from '@granary/cluster';
import { checked, describeGrain, type GrainId, typeNameSchema } from '@granary/core';
import { loadValue, type StateRow, type StateStore } from '@granary/store';
import { z } from 'zod';
import { EntityId } from '../api/names';
import type { EntityFilter, EntityStatus, Page, PageOptions } from '../api/status';
import type { DurableRuntime } from '../durable-runtime';
import { withRoomFor } from './large-answers';
import { cutPage, fromToken, instantSchema, pageFields, toToken } from './paging';

const cursorSchema = z.strictObject({ type: z.string(), key: z.string() });
const listSchema = z.strictObject({
  ...pageFields,
  name: typeNameSchema.optional(),
  lastOperationTimeFrom: instantSchema.optional(),
  lastOperationTimeTo: instantSchema.optional(),
  fetchState: z.boolean().default(false),
});

type Query = Parameters<StateStore['list']>[0] & { top: number; fetchState: boolean };

/** Reads grains' committed states without activating them, and so without waiting for their turns or locks. */
export class EntityReader {
  private readonly readOne: RemoteService<GrainId, string | null>;
  private readonly readPage: RemoteService<Query, { rows: StateRow[]; hasMore: boolean }>;

  constructor(private readonly runtime: DurableRuntime) {
    const { storage, signals } = runtime.grains;
    const load = async (row?: StateRow): Promise<string | null> =>
      row?.value ? loadValue(row.value, storage!.database) : null;
    this.readOne = runtime.hub.readService('entity', async (grain) => {
      await signals.requireGrain(grain.type);
      const row = await storage!.states.find(grain);
      return withRoomFor([row?.value ?? null], runtime.hub, () => load(row));
    });
    this.readPage = runtime.hub.readService('entities', async ({ top, fetchState, ...filter }) => {
      if (filter.type) await signals.requireGrain(filter.type);
      const page = cutPage(await storage!.states.list(filter, top + 1), top, ({ value }) =>
        fetchState ? [value] : [],
      );
      return {
        ...page,
        rows: await Promise.all(page.rows.map(async (row) => ({ ...row, value: fetchState ? await load(row) : null }))),
      };
    });
  }

  async state(grain: GrainId): Promise<{ entityExists: boolean; entityState: unknown }> {
    const text = await this.readOne(grain, () => `reading the state of ${describeGrain(grain)}`);
    return {
      entityExists: text !== null,
      entityState: text === null ? undefined : this.runtime.hub.values.decode(text),
    };
  }

  async page(options: EntityFilter & PageOptions): Promise<Page<EntityStatus>> {
    const given = checked(listSchema, options, 'GRANARY_INVALID_ARGUMENT', 'filter');
    const { name: type, lastOperationTimeFrom: from, lastOperationTimeTo: to, top, fetchState } = given;
    const after = fromToken(given.continuationToken, cursorSchema);
    const { rows, hasMore } = await this.readPage({ type, from, to, after, top, fetchState }, () => 'listing entities');
    const last = hasMore ? rows.at(-1) : undefined;
    const items = rows.map((row) => ({
      entityId: new EntityId(row.type, row.key),
      lastOperationTime: new Date(row.updatedAt),
      state: row.value === null ? undefined : this.runtime.hub.values.decode(row.value),
    }));
    return { items, continuationToken: last && toToken({ type: last.type, key: last.key }) };
  }
}
