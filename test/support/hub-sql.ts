import { createConnection } from 'mysql2/promise';
import type { TestHub } from './test-hub';

/** Runs one statement on the hub's database, behind Granary's back. `:hub` stands for the hub's name. */
export async function runSql<Row>(hub: TestHub, statement: string): Promise<Row[]> {
  const options = { uri: hub.databaseUrl, namedPlaceholders: true, allowPublicKeyRetrieval: true };
  const connection = await createConnection(options);
  try {
    return (await connection.query(statement, { hub: hub.name }))[0] as Row[];
  } finally {
    await connection.end();
  }
}
