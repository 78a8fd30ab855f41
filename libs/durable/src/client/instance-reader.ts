import type { RemoteService } from '@granary/cluster';
import { checked, Declined, parseTypeName, quote } from '@granary/core';
import {
  type Database,
  type InstanceQuery,
  type InstanceRow,
  type InstanceStatus as StoredStatus,
  InstanceStore,
  loadValue,
} from '@granary/store';
import { z } from 'zod';
import { failureDetailsOf } from '../api/errors';
import { orchestratorOfType, type OrchestratorLabel, parseVersion } from '../api/names';
import {
  type InstanceFilter,
  type InstanceStatus,
  type Page,
  type PageOptions,
  RUNTIME_STATUSES,
  type RuntimeStatus,
  type StatusOptions,
} from '../api/status';
import type { DurableRuntime } from '../durable-runtime';
import { HistoryLog, parentOf } from '../hosting/instance-rows';
import type { HistoryEvent } from '../replay/events';
import { HistoryView } from './history-view';
import { withRoomFor } from './large-answers';
import { cutPage, fromToken, instanceCursorSchema, instantSchema, pageFields, toToken } from './paging';
import { requireInstance } from './refusals';
import { type SavedHistory, toSavedHistory } from './saved-history';

const NO_VALUE = '{"$undefined":true}';

const flag = z.boolean().optional();
const optionsSchema = z.strictObject({ showHistory: flag, showHistoryOutput: flag, showInput: flag });
const listSchema = z.strictObject({ ...pageFields, showInput: flag });
const filterSchema = z
  .strictObject({
    name: z
      .string()
      .transform((name) => parseTypeName(name, "An orchestrator's name"))
      .optional(),
    version: z.string().transform(parseVersion).optional(),
    runtimeStatus: z.array(z.enum(RUNTIME_STATUSES)).optional(),
    createdTimeFrom: instantSchema.optional(),
    createdTimeTo: instantSchema.optional(),
    instanceIdPrefix: z.string().max(512).optional(),
  })
  .refine(({ name, version }) => name !== undefined || version === undefined, 'version goes only with name')
  .refine(
    (filter) => !((filter.createdTimeFrom ?? 0) > (filter.createdTimeTo ?? Infinity)),
    'createdTimeFrom is after createdTimeTo',
  );

export type Selection = Omit<InstanceQuery, 'limit' | 'after'>;

/** Reads instances from the database, through any silo. The rows that it gives hold their values whole. */
export class InstanceReader {
  private readonly readOne: RemoteService<
    { id: string } & StatusOptions,
    { row: InstanceRow; events?: HistoryEvent[] } | null
  >;
  private readonly readPage: RemoteService<InstanceQuery & StatusOptions, { rows: InstanceRow[]; hasMore: boolean }>;
  private readonly readSettled: RemoteService<{ id: string; ownBirth?: string }, InstanceRow | undefined>;

  constructor(private readonly runtime: DurableRuntime) {
    const { hub, store } = runtime;
    this.readOne = hub.readService('instance', async ({ id, showHistory, showInput }) => {
      const row = await store!.find({ id });
      if (!row) return null;
      return {
        row: await withRoomFor(valuesOf(row, showInput), hub, () => this.withValues(row, showInput)),
        events: showHistory ? await new HistoryLog(row.run).readAll(store!, hub.settings.limits) : undefined,
      };
    });
    this.readSettled = hub.readService('settled-instance', ({ id, ownBirth }) => this.settled(id, ownBirth));
    this.readPage = hub.readService('instances', async (query) => {
      const found = await store!.list({ ...query, limit: query.limit + 1 });
      const page = cutPage(found, query.limit, (row) => valuesOf(row, query.showInput));
      const stored = page.rows.flatMap((row) => valuesOf(row, query.showInput));
      const load = (): Promise<InstanceRow[]> =>
        Promise.all(page.rows.map((row) => this.withValues(row, query.showInput)));
      return { ...page, rows: await withRoomFor(stored, hub, load) };
    });
  }

  async row(id: string, showInput: boolean): Promise<InstanceRow> {
    return (await this.read(id, { showInput })).row;
  }

  /** The stored row, on a silo. Throws `Declined` while a transaction that has started the id is open, unless it is one's own. */
  async settled(id: string, ownBirth?: string): Promise<InstanceRow | undefined> {
    const store = this.runtime.store!;
    const latest = await store.findUncommittedBirth({ id });
    const committed = latest && (await store.find({ id }));
    if (committed?.birth === latest?.birth) return committed;
    if (latest?.birth === ownBirth) return store.findUncommitted({ id });
    throw new Declined('a transaction that has started an instance with this id is still open');
  }

  /** The transaction alone sees what it has started, but its snapshot may be old, and to read past that would lock the row. */
  async settledFor(transaction: Database, id: string): Promise<InstanceRow | undefined> {
    const seen = await new InstanceStore(transaction).find({ id });
    return this.readSettled({ id, ownBirth: seen?.birth }, () => `reading the instance ${quote(id)}`);
  }

  async status(id: string, given: StatusOptions): Promise<InstanceStatus> {
    const options = checked(optionsSchema, given, 'GRANARY_INVALID_ARGUMENT', 'options for getStatus');
    const { row, events } = await this.read(id, options);
    const status = this.toStatus(row);
    return events?.length
      ? { ...status, history: new HistoryView(this.runtime.hub, status, options).of(events) }
      : status;
  }

  async save(id: string): Promise<SavedHistory> {
    const { row, events = [] } = await this.read(id, { showHistory: true });
    return toSavedHistory(row, events);
  }

  async page(
    filter: InstanceFilter,
    options: PageOptions & Pick<StatusOptions, 'showInput'>,
  ): Promise<Page<InstanceStatus>> {
    const { top, continuationToken, showInput } = checked(
      listSchema,
      options,
      'GRANARY_INVALID_ARGUMENT',
      'options for a list',
    );
    const query = {
      ...(await this.select(filter, RUNTIME_STATUSES)),
      after: fromToken(continuationToken, instanceCursorSchema),
      limit: top,
      showInput,
    };
    const { rows, hasMore } = await this.readPage(query, () => 'listing instances');
    const last = hasMore ? rows.at(-1) : undefined;
    return {
      items: rows.map((row) => this.toStatus(row)),
      continuationToken: last && toToken({ createdAt: last.createdAt, id: last.id }),
    };
  }

  /** An empty list of statuses stands for the default ones, as in Azure. */
  async select(filter: InstanceFilter, byDefault: readonly RuntimeStatus[]): Promise<Selection> {
    const { name, version, runtimeStatus, ...rest } = checked(
      filterSchema,
      filter,
      'GRANARY_INVALID_ARGUMENT',
      'filter',
    );
    const types = name === undefined ? undefined : await this.typesOf({ name, version });
    const wanted = new Set<StoredStatus>(runtimeStatus?.length ? runtimeStatus : byDefault);
    if (wanted.has('Suspended')) wanted.add('Parked');
    return {
      statuses: [...wanted],
      types,
      createdFrom: rest.createdTimeFrom,
      createdTo: rest.createdTimeTo,
      idPrefix: rest.instanceIdPrefix,
    };
  }

  /** Throws for a name or a version that the hub has never hosted. */
  private async typesOf(label: OrchestratorLabel): Promise<string[]> {
    const { hub, catalog } = this.runtime;
    const type = await hub.persist(
      hub.callDeadline(),
      () => 'listing instances',
      () => catalog.typeOf(label),
    );
    return label.version === undefined ? catalog.typesNamed(label.name) : [type];
  }

  private async read(id: string, options: StatusOptions): Promise<{ row: InstanceRow; events?: HistoryEvent[] }> {
    return requireInstance(await this.readOne({ id, ...options }, () => `reading the instance ${quote(id)}`), id);
  }

  async withValues(row: InstanceRow, showInput = true): Promise<InstanceRow> {
    const load = (value: string): Promise<string> => loadValue(value, this.runtime.store!.database);
    const { input, output, customStatus } = row;
    return {
      ...row,
      input: showInput ? await load(input) : NO_VALUE,
      output: output && (await load(output)),
      customStatus: customStatus && (await load(customStatus)),
    };
  }

  private toStatus(row: InstanceRow): InstanceStatus {
    const { values, errors } = this.runtime.hub;
    const { name, version } = orchestratorOfType(row.type);
    const error = row.output && row.status !== 'Completed' ? errors.decode(row.output) : undefined;
    return {
      name,
      version: version || undefined,
      instanceId: row.id,
      parentInstanceId: parentOf(row)?.key,
      runtimeStatus: row.status === 'Parked' ? 'Suspended' : row.status,
      input: values.decode(row.input),
      customStatus: values.decode(row.customStatus ?? NO_VALUE),
      output: error ? error.message : values.decode(row.output ?? NO_VALUE),
      failureDetails: error && row.status === 'Failed' ? failureDetailsOf(error) : undefined,
      parkedReason: row.mismatch ?? undefined,
      waitingForActivity: row.blockedOn ?? undefined,
      createdTime: new Date(row.createdAt),
      lastUpdatedTime: new Date(row.updatedAt),
    };
  }
}

function valuesOf({ input, output, customStatus }: InstanceRow, showInput = true): (string | null)[] {
  return [showInput ? input : null, output, customStatus];
}
