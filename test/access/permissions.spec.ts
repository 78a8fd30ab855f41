import { Injectable } from '@nestjs/common';
import { connect, Events, type NatsConnection } from 'nats';
import { Activity, Grain, GrainMethod, type GranaryOptions } from 'nestjs-granary';
import { createDatabase, type NatsServer, startNats } from '../../tools/servers';
import { codeOf } from '../docs/pages';
import { Call } from '../fixtures/calling';
import { Purse } from '../fixtures/cluster-grains';
import { eventually } from '../support/eventually';
import { afterTest, logged, startApp, type TestApp } from '../support/test-hub';

@Grain('echo')
class Echo {
  static calls = 0;

  @GrainMethod()
  back(value: unknown): unknown {
    Echo.calls++;
    return value;
  }

  @GrainMethod()
  fail(): never {
    throw new Error('no luck', { cause: new Error('none at all') });
  }
}

@Injectable()
class Luck {
  @Activity('luck.try')
  try(): never {
    throw new Error('no luck', { cause: new Error('none at all') });
  }
}

const passwordOf = (user: string): string => `secret-of-${user}`;
let server: NatsServer;
let database: string;
let silo: TestApp;

beforeAll(async () => {
  const variables = ['shop', 'billing', 'mailer'].map(
    (user) => `${user.toUpperCase()}_PASSWORD: "${passwordOf(user)}"`,
  );
  server = await startNats({ config: [...variables, codeOf('docs/security.md', 'conf')[0]!].join('\n') });
  database = await createDatabase(process.env.TEST_MYSQL_ADMIN_URL!);
});
afterAll(() => server.stop());

beforeEach(async () => {
  Echo.calls = 0;
  silo = await startApp({ ...asGranary('shop'), database }, [Purse, Echo, Luck, Call]);
});

function asGranary(hub: string): GranaryOptions {
  return { hub, nats: { servers: server.url, user: 'shop', pass: passwordOf('shop') } };
}

async function logIn(user: string): Promise<NatsConnection> {
  const connection = await connect({
    servers: server.url,
    user,
    pass: passwordOf(user),
    inboxPrefix: `_INBOX.shop.${user}`,
  });
  afterTest(() => connection.close());
  return connection;
}

async function ask(connection: NatsConnection, path: string, body: unknown): Promise<unknown> {
  return (await connection.request(`shop.${path}`, JSON.stringify(body), { timeout: 30_000 })).json();
}

describe('under the documented permissions', () => {
  it("Granary's processes call each other, with large values too", async () => {
    const { grains } = await startApp(asGranary('shop'));
    expect(await grains.get(Echo, 'a').back('x'.repeat(2_000_000))).toHaveLength(2_000_000);
    expect(logged.filter((line) => line.includes('NATS') && !line.startsWith('Joined the hub'))).toEqual([]);
  });

  it('a publisher uses every public subject, and a foreign worker serves its ticks and activities', async () => {
    const [billing, mailer] = [await logIn('billing'), await logIn('mailer')];
    const served: string[] = [];
    for (const subject of ['shop.tick.mail.>', 'shop.activity.mail.>']) {
      mailer.subscribe(subject, {
        callback: (_error, work) => void (served.push(work.subject), work.respond('"sent"')),
      });
    }
    await mailer.flush();

    expect(await ask(billing, 'grain.purse.a.deposit', 5)).toBe(5);
    expect(await ask(billing, 'signal.purse.a.deposit', 2)).toBeNull();
    await ask(billing, 'reminder.register', { type: 'mail', key: 'k', name: 'n', dueTime: 0 });
    await ask(billing, 'orchestration.start.call', { instanceId: 'one', input: { name: 'mail.send' } });

    expect(await silo.client.waitForCompletion('one')).toBe('sent');
    await eventually(async () => expect(await ask(billing, 'reminder.list', {})).toEqual([]));
    await eventually(async () => expect(await silo.grains.get(Purse, 'a').balance()).toBe(7));
    expect(served.sort()).toEqual(['shop.activity.mail.send', 'shop.tick.mail.k.n']);
    expect(logged.filter((line) => line.includes('NATS') && !line.startsWith('Joined the hub'))).toEqual([]);
  });

  it.each([
    ['shop', ['other.grain.a.b.c', 'other._.silos', '_INBOX.other.x'], ['>', 'other.>', '_INBOX.shop.billing.>']],
    [
      'billing',
      ['shop._.silos', 'shop.tick.mail.k.n', 'shop.activity.mail.send', 'other.grain.a.b.c'],
      ['shop._.>', 'shop.grain.>', '_INBOX.>'],
    ],
    [
      'mailer',
      ['shop._.reply.a.0', 'shop.tick.mail.k.n', 'shop.grain.purse.a.deposit'],
      ['shop._.>', 'shop.activity.>'],
    ],
  ])('the user %s is refused what is not its own', async (user, publishes, subscriptions) => {
    const connection = await logIn(user);
    const refused: unknown[] = [];
    void (async () => {
      for await (const { type, permissionContext } of connection.status())
        if (type === Events.Error) refused.push(permissionContext?.subject);
    })();
    for (const subject of publishes) connection.publish(subject);
    for (const subject of subscriptions) connection.subscribe(subject, { callback: () => {} });
    await eventually(() => expect(refused).toEqual([...publishes, ...subscriptions]));
  });

  it('a process of another hub fails at boot, and says why', async () => {
    await expect(startApp({ ...asGranary('other'), database })).rejects.toMatchObject({
      code: 'GRANARY_INVALID_SETUP',
      message: expect.stringContaining('does not let this user subscribe to other._.') as string,
    });
  });

  it('a publisher cannot have a silo publish for it by way of the reply subject', async () => {
    const billing = await logIn('billing');
    const frame = JSON.stringify([
      'me',
      0,
      [
        [
          ['call', 'purse', 'deposit'],
          ['b', [100], 9000, []],
        ],
      ],
      [],
    ]);
    const replies = [
      'shop._.silos',
      'shop.tick.mail.k.n',
      'shop.activity.mail.send',
      'other.grain.a.b.c',
      '$JS.API.INFO',
    ];
    const subjects = [
      'shop.grain.echo.a.back',
      'shop.grain.ECHO.a.back',
      'shop.signal.echo.a.back',
      'shop.reminder.list',
    ];
    for (const reply of replies) for (const subject of subjects) billing.publish(subject, frame, { reply });

    const dropped = (): string[] => logged.filter((line) => line.endsWith('is not an inbox.'));
    await eventually(() => expect(new Set(dropped()).size).toBe(replies.length * subjects.length));
    expect(await ask(billing, 'grain.purse.b.balance', undefined)).toBe(0);
    expect(Echo.calls).toBe(0);
  });

  it('a failure shows the publisher and the log its message, and no stack', async () => {
    const billing = await logIn('billing');
    billing.publish('shop.grain.echo.a.fail');
    expect(await ask(billing, 'grain.echo.a.fail', null)).toEqual({ error: { code: 'Error', message: 'no luck' } });
    await eventually(() => expect(logged).toContain("A message on 'shop.grain.echo.a.fail' failed: no luck"));
  });

  it("a failed instance's status and history show the publisher no stack", async () => {
    await expect(silo.client.run(Call, { instanceId: 'unlucky', input: { name: 'luck.try' } })).rejects.toThrow(
      'no luck',
    );
    const options = { showHistory: true, showHistoryOutput: true };
    const shown = JSON.stringify(await ask(await logIn('billing'), 'orchestration.status.unlucky', options));
    expect(shown).toMatch(/TaskFailed.*no luck/);
    expect([shown, ...logged].join()).not.toMatch(/\.ts:\d/);
  });
});
