import { randomUUID } from 'node:crypto';
import { type Change, ClusterStore, CommitPipeline, Database, StateStore, states } from '@granary/store';
import { afterTest, TestHub } from '../support/test-hub';

export type Opener = () => Promise<TestStore>;

/** A hub with one member, and that member's pipeline. */
export class TestStore {
  readonly memberId = randomUUID();
  readonly onFenced = jest.fn();
  readonly cluster: ClusterStore;
  readonly pipeline: CommitPipeline;

  private constructor(readonly database: Database) {
    this.cluster = new ClusterStore(database);
    this.pipeline = new CommitPipeline(database, this.memberId, this.onFenced);
  }

  static async open(url: string, hub: string = randomUUID()): Promise<TestStore> {
    const store = new TestStore(await Database.open(url, hub));
    afterTest(() => {
      store.pipeline.close();
      return store.database.close();
    });
    await store.cluster.createHub();
    await store.cluster.addMember({ id: store.memberId, node: 'node', hosts: '' }, 60_000);
    return store;
  }

  async stateOf(key: string): Promise<string | undefined> {
    return (await new StateStore(this.database).find({ type: 'account', key }))?.value ?? undefined;
  }

  async allStates(): Promise<Record<string, string>> {
    return Object.fromEntries((await this.database.find(states)).map(({ key, value }) => [key, value!]));
  }
}

export async function mysqlUrl(): Promise<string> {
  return (await TestHub.create()).databaseUrl;
}

export const ENGINES: [name: string, open: Opener][] = [
  ['the MySQL server', async () => TestStore.open(await mysqlUrl())],
  ['SQLite', () => TestStore.open('sqlite::memory:')],
];

export function stateRow(
  key: string,
  value: string,
): { type: string; key: string; value: string; lockHolder: null; updatedAt: number } {
  return { type: 'account', key, value, lockHolder: null, updatedAt: 1 };
}

export function put(key: string, value: string): Change {
  return states.put(stateRow(key, value));
}

/** Unlike a put, it fails if it is applied twice. */
export function insert(key: string, value: string): Change {
  return states.insert(stateRow(key, value));
}
