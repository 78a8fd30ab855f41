import { untilShares } from '../cluster/test-cluster';
import { Purse } from '../fixtures/cluster-grains';
import { eventually } from '../support/eventually';
import { runSql } from '../support/sql';
import { TcpProxy } from '../support/tcp-proxy';
import { TestHub } from '../support/test-hub';
import { callsRunTwice, MixedLoad, SILO, untilReadiness } from './mixed-load';

const LEASE_MS = 2000;

/** Spoils what matches, at the same length, so that the broker carries it and nobody makes sense of it. */
function spoil(proxy: TcpProxy, pattern: RegExp): string[] {
  const spoilt: string[] = [];
  const blot = (match: string): string => 'x'.repeat(spoilt[spoilt.push(match) - 1]!.length);
  proxy.rewrite = (data) => Buffer.from(data.toString('latin1').replace(pattern, blot), 'latin1');
  return spoilt;
}

describe('messages that are lost', () => {
  it('hold up no durable work when they are all the wake-ups', async () => {
    const hub = await TestHub.create();
    const proxy = await TcpProxy.before(hub.natsUrl);
    const spoilt = spoil(proxy, /(?<=\[")(inbox|instance-due|reminder-due)(?=",)|(?<=PUB \w+\._\.)map(?= )/g);
    const options = { nats: proxy.url };
    const [app] = await Promise.all([hub.client(), hub.spawn(SILO, options), hub.spawn(SILO, options)]);
    await untilShares(hub, [32, 32]);
    const load = new MixedLoad(app);
    await eventually(() => expect(spoilt).toEqual(expect.arrayContaining(['inbox', 'reminder-due', 'map'])));
    await load.progress();
    await load.expectAllDoneOnce();
    expect(load.errors).toEqual([]);
  });

  it('leave the outcome of an increment unknown when one is its reply, and it has run once', async () => {
    const hub = await TestHub.create();
    const proxy = await TcpProxy.before(hub.natsUrl);
    const [{ grains }] = await Promise.all([
      hub.client([], { callTimeout: '2s' }),
      hub.spawn(SILO, { nats: proxy.url }),
    ]);
    const purse = grains.get(Purse, 'a');
    await eventually(() => purse.balance());
    const spoilt = spoil(proxy, /(?<=,)424242(?=\])/g);
    await expect(purse.deposit(424242)).rejects.toMatchObject({ code: 'GRANARY_OUTCOME_UNKNOWN' });
    expect(spoilt).toHaveLength(1);
    expect(await purse.deposit(1)).toBe(424243);
  });
});

it('a silo whose link to NATS and then to the database falls silent gives up its work in time, and comes back', async () => {
  const hub = await TestHub.create();
  const [toNats, toDatabase] = await Promise.all([TcpProxy.before(hub.natsUrl), TcpProxy.before(hub.databaseUrl)]);
  const [app, ...silos] = await Promise.all([
    hub.client([], { callTimeout: '4s' }),
    hub.spawn(SILO, { lease: LEASE_MS, nats: toNats.url, database: toDatabase.url }),
    hub.spawn(SILO, { lease: LEASE_MS }),
  ]);
  await untilShares(hub, [32, 32]);
  const load = new MixedLoad(app);
  for (const proxy of [toNats, toDatabase]) {
    await load.progress();
    proxy.stall('server');
    const stalledAt = Date.now();
    // The lease's end is what the silo decides. How soon the others act on it depends on the machine.
    let leaseEndsAt = 0;
    await eventually(async () => {
      const query = 'SELECT expires_at AS endsAt FROM granary_members WHERE hub = ? ORDER BY expires_at';
      const members = await runSql<{ endsAt: number }>(hub.databaseUrl, query, [hub.name]);
      if (members.length === 2) leaseEndsAt = Number(members[0]!.endsAt);
      expect(members).toHaveLength(1);
    });
    expect(leaseEndsAt - stalledAt).toBeLessThan(LEASE_MS + 1500);
    await Promise.all([untilShares(hub, [64]), untilReadiness([silos[0]], false)]);
    await load.progress();

    proxy.mend();
    await Promise.all([untilShares(hub, [32, 32]), untilReadiness(silos, true)]);
  }
  await load.expectAllDoneOnce();
  expect(callsRunTwice(silos)).toEqual([]);
}, 120_000);
