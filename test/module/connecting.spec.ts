import { inspect } from 'node:util';
import type { GranaryOptions } from 'nestjs-granary';
import { createDatabase, LOOPBACK, startNats } from '../../tools/servers';
import { Purse } from '../fixtures/cluster-grains';
import { TcpProxy } from '../support/tcp-proxy';
import { afterTest, startApp, TestHub } from '../support/test-hub';

const SECRET = 'hunter2';

function withLogin(address: string, username: string, password: string): string {
  return Object.assign(new URL(address), { username, password }).href;
}

async function natsWith(authorization: string): Promise<string> {
  const server = await startNats({ config: `authorization { ${authorization} }` });
  afterTest(() => server.stop());
  return server.url;
}

/** The URL of a port that hangs up on whoever connects. */
async function broken(url: string): Promise<string> {
  const proxy = await TcpProxy.before(url);
  proxy.cut();
  return proxy.url;
}

/** All that a logger could print of the failure. */
function failureOf(options: GranaryOptions): Promise<string> {
  return startApp(options).then(
    () => 'It booted.',
    (error) => inspect(error, { depth: 10 }),
  );
}

describe('credentials in a NATS URL', () => {
  it('are a user and a password, percent-encoded', async () => {
    const url = await natsWith('user: "me", password: "p@ss/w,rd"');
    const hub = await TestHub.create({ nats: withLogin(url, 'me', encodeURIComponent('p@ss/w,rd')) });
    await hub.silo([Purse]);
    expect(await (await hub.client()).grains.get(Purse, 'a').deposit(1)).toBe(1);

    const failure = await failureOf({ nats: withLogin(url, 'me', SECRET) });
    expect(failure).toMatch(/Cannot connect to NATS at 127.0.0.1:\d+: .*Authorization Violation/);
    expect(failure).not.toContain(SECRET);
  });

  it('are refused, and not shown, when a sign in them is left bare', async () => {
    const { host } = new URL(process.env.TEST_NATS_URL!);
    const failure = await failureOf({ nats: `nats://${LOOPBACK}:${SECRET},x@${host}` });
    expect(failure).toContain('Percent-encode');
    expect(failure).not.toContain(SECRET);
  });

  it('are a token when they stand alone', async () => {
    const url = await natsWith(`token: "${SECRET}"`);
    expect(await failureOf({ nats: withLogin(url, SECRET, '') })).toBe('It booted.');
    expect(await failureOf({ nats: url })).toContain('Authorization Violation');
  });
});

describe('a boot that fails', () => {
  it('names the database that refused it, and not the password', async () => {
    const { databaseUrl } = await TestHub.create();
    for (const url of [databaseUrl, await broken(databaseUrl)]) {
      const failure = await failureOf({ database: withLogin(url, new URL(url).username, SECRET) });
      expect(failure).toContain(`Cannot open the database at ${new URL(url).host}/`);
      expect(failure).not.toContain(SECRET);
    }
  });

  it('leaves nothing open that would keep the process alive', async () => {
    const hub = await TestHub.create();
    await hub.silo([Purse], { lease: '2s' });
    const attempts: [GranaryOptions, string][] = [
      [{ nats: await broken(hub.natsUrl) }, 'GRANARY_UNAVAILABLE'],
      [{ database: await broken(hub.databaseUrl) }, 'GRANARY_UNAVAILABLE'],
      [{ database: withLogin(hub.databaseUrl, new URL(hub.databaseUrl).username, SECRET) }, 'GRANARY_UNAVAILABLE'],
      [{ database: await createDatabase(process.env.TEST_MYSQL_ADMIN_URL!) }, 'GRANARY_INVALID_SETUP'],
      [{ nats: undefined }, 'GRANARY_INVALID_SETUP'],
    ];
    const ATTEMPTS = JSON.stringify(attempts.map(([options]) => ({ ...hub.siloOptions, ...options })));
    const app = hub.launch('failing-boots', {}, { ATTEMPTS });
    expect(await app.exited).toBe(0);
    expect(app.output.trim().split('\n')).toEqual(attempts.map(([, code]) => code));
  });
});
