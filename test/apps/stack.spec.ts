import { AppProcess, killApps } from './app-process';
import { ShopClient, TEA } from './shop-client';

afterAll(killApps);

it("runs the compose file's services, says what to try, and stops them all on Ctrl-C", async () => {
  // A socket's path is short, so the database cannot live in a nested temporary folder.
  const stack = new AppProcess('tools/stack/main.js', { TMPDIR: process.env.TMPDIR });
  const [, writeUrl, readUrl] = await stack.printed(/curl -X PUT (\S+)\/products.*\ncurl (\S+)\/products/);
  expect(readUrl).not.toBe(writeUrl);
  await new ShopClient(writeUrl!).send('PUT', '/products/tea', TEA);
  expect(await new ShopClient(readUrl!).get('/products/tea')).toEqual(TEA);
  const [, authorization, listUrl] = await stack.printed(/curl -H 'authorization: (.+)' (\S+instances)/);
  expect((await fetch(listUrl!, { headers: { authorization: authorization! } })).status).toBe(200);

  expect(await stack.stop('SIGINT')).toBe(0);
  expect(stack.output.match(/exited \(\w+\)/g)).toEqual(Array(7).fill('exited (0)'));
}, 180_000);
