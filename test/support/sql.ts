import { createConnection } from 'mysql2/promise';

/** Runs one statement on a connection of its own. */
export async function runSql<Row>(url: string, statement: string, values: unknown[] = []): Promise<Row[]> {
  const connection = await createConnection({ uri: url, allowPublicKeyRetrieval: true });
  try {
    return (await connection.query(statement, values))[0] as Row[];
  } finally {
    await connection.end();
  }
}
