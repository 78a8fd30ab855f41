import type { Hub } from '@granary/cluster';
import { Chore, monotonicClock } from '@granary/core';

const ANNOUNCE_INTERVAL_MS = 1000;
const FORGET_AFTER_MS = 3500;

type Announcement = [address: string, types: string[]];

/** The other processes that host stateless workers. It needs no database, so workers can serve without one. */
export class Peers {
  private readonly known = new Map<string, { types: string[]; heardAt: number }>();
  private readonly subject: string;
  private readonly announcements = new Chore('Announcing workers', ANNOUNCE_INTERVAL_MS, () => this.announce());
  private types: string[] = [];

  constructor(private readonly hub: Hub) {
    this.subject = hub.subjects.internal('workers');
  }

  start(types: string[]): void {
    this.types = types;
    this.hub.broker.subscribe(this.subject, ({ data }) =>
      this.hear(JSON.parse(Buffer.from(data).toString()) as Announcement),
    );
    this.announcements.start();
  }

  async stop(): Promise<void> {
    await this.announcements.stop();
    this.types = [];
    this.announce();
  }

  /** Their addresses, from a random one on. */
  hosting(type: string): string[] {
    const oldest = monotonicClock.now() - FORGET_AFTER_MS;
    for (const [address, { heardAt }] of this.known) if (heardAt < oldest) this.known.delete(address);
    const addresses = [...this.known].filter(([, { types }]) => types.includes(type)).map(([address]) => address);
    return addresses.concat(addresses.splice(0, Math.floor(Math.random() * addresses.length)));
  }

  private announce(): void {
    const announcement: Announcement = [this.hub.messenger.address, this.types];
    this.hub.broker.publish(this.subject, Buffer.from(JSON.stringify(announcement)));
  }

  private hear([address, types]: Announcement): void {
    if (address === this.hub.messenger.address || !Array.isArray(types)) return;
    if (!this.known.has(address)) this.announcements.runSoon();
    this.known.set(address, { types, heardAt: monotonicClock.now() });
  }
}
