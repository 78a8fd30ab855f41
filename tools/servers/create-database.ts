import { randomBytes } from 'node:crypto';
import { createConnection } from 'mysql2/promise';

/**
 * Makes an empty database and a user with all rights on it and no others, and returns their URL.
 * The user has a password and has never logged in, as after a deployment: on MySQL 8.4 without TLS,
 * that first login needs mysql2's `allowPublicKeyRetrieval`, which the URL leaves to the client.
 */
export async function createDatabase(adminUrl: string): Promise<string> {
  const name = `granary${randomBytes(6).toString('hex')}`;
  const password = randomBytes(12).toString('hex');
  const admin = await createConnection(adminUrl);
  try {
    await admin.query('CREATE DATABASE ??', [name]);
    await admin.query("CREATE USER ?@'%' IDENTIFIED BY ?", [name, password]);
    await admin.query("GRANT ALL ON ??.* TO ?@'%'", [name, name]);
  } finally {
    await admin.end();
  }
  return `mysql://${name}:${password}@${new URL(adminUrl).host}/${name}`;
}
