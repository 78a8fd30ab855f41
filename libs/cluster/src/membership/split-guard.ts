import { setTimeout as sleep } from 'node:timers/promises';
import { GranaryError, monotonicClock } from '@granary/core';
import type { ClusterStore, MemberRow } from '@granary/store';
import type { Messenger } from '@granary/transport';
import type { Directory } from '../map/directory';

const PING_TIMEOUT_MS = 500;
const WATCH_INTERVAL_MS = 100;
// One renewal might have come just before a pause.
const RENEWALS_UNHEARD = 2;

/** Refuses, at boot, the set-ups in which one hub would become two. */
export class SplitGuard {
  constructor(
    private readonly messenger: Messenger,
    private readonly directory: Directory,
    private readonly store: ClusterStore,
  ) {}

  /** Runs `startServing` only if the hub's other silos on this broker use the same database. */
  async requireOneDatabase(identity: string, startServing: () => void): Promise<void> {
    const { broker, subjects } = this.messenger;
    // Silos that boot together do not answer yet, but one of them hears the other arrive.
    const heard = new Set([identity]);
    const subject = subjects.internal('arrivals');
    const arrivals = broker.subscribe(subject, ({ data }) => heard.add(Buffer.from(data).toString()));
    broker.publish(subject, Buffer.from(identity));
    const map = await this.directory.askAnySilo().catch(() => undefined);
    heard.add(map?.identity || identity);
    if (heard.size === 1) startServing();
    await arrivals.drain();
    if (heard.size === 1) return;
    throw new GranaryError(
      'GRANARY_INVALID_SETUP',
      `Another silo of the hub "${subjects.hub}" on this NATS uses a different database, which would split the hub's state. ` +
        'Give both the same "database", or give this one another "hub".',
    );
  }

  /** Passes once an earlier member answers, or none is left. That takes up to a lease after a crash. */
  async requireOneBroker(memberId: string): Promise<void> {
    const expiries = new Map<string, Set<number>>();
    for (;;) {
      const { members, now } = await this.store.readRoster();
      const self = members.find(({ id }) => id === memberId);
      const earlier = members.filter((other) => other.expiresAt >= now && (!self || isEarlier(other, self)));
      if (earlier.length === 0 || (await this.anyAnswers(earlier))) return;
      for (const { id, expiresAt } of earlier) {
        expiries.set(id, (expiries.get(id) ?? new Set<number>()).add(expiresAt));
        if (expiries.get(id)!.size > RENEWALS_UNHEARD) throw this.unreachable();
      }
      await sleep(WATCH_INTERVAL_MS);
    }
  }

  private anyAnswers(members: MemberRow[]): Promise<boolean> {
    const { messenger } = this;
    const deadline = monotonicClock.now() + PING_TIMEOUT_MS;
    const pings = members.map(({ node }) =>
      messenger.call(messenger.subjects.node(node), 'ping', '0', deadline, String),
    );
    return Promise.any(pings).then(
      () => true,
      () => false,
    );
  }

  private unreachable(): GranaryError {
    return new GranaryError(
      'GRANARY_INVALID_SETUP',
      `Another silo of the hub "${this.messenger.subjects.hub}" is alive on this database and cannot be reached. ` +
        'Silos that share a database need the same "nats"; or give this one another "hub".',
    );
  }
}

function isEarlier(a: MemberRow, b: MemberRow): boolean {
  return a.joinedAt < b.joinedAt || (a.joinedAt === b.joinedAt && a.id < b.id);
}
