import { startMysql, startNats, type Server } from '../servers';

declare global {
  // Jest's way to hand something from the set-up to the teardown.
  var testServers: Server[] | undefined;
}

/** One broker and one database server for the whole run. Tests keep apart by hub and by `createDatabase()`. */
export default async function setUp(): Promise<void> {
  const [nats, mysql] = await Promise.all([startNats(), startMysql()]);
  globalThis.testServers = [nats, mysql];
  process.env.TEST_NATS_URL = nats.url;
  process.env.TEST_MYSQL_ADMIN_URL = mysql.adminUrl;
  console.error(`\nTesting on ${mysql.version} and ${nats.url}`);
}
