import { Precedence, type ValueCodec } from '@granary/core';
import type { Activation, GrainRuntime, ReminderBook } from '@granary/grains';
import { ReminderStore } from '@granary/store';
import type { DueReminder } from './due-reminder';
import { GrainReminderBook } from './grain-reminder-book';
import { serveReminders } from './public-reminders';
import { ReminderRegistry } from './reminder-registry';
import { ReminderService } from './reminder-service';
import { Reminders } from './reminders';
import { TickReceiver } from './tick-receiver';

/** Everything that one process does for reminders. */
export class ReminderRuntime {
  readonly registry: ReminderRegistry;
  readonly values: ValueCodec;
  private readonly service?: ReminderService;

  constructor(
    private readonly grains: GrainRuntime,
    hostsService: boolean,
  ) {
    const { hub } = grains;
    const store = hub.silo && new ReminderStore(hub.silo.database);
    this.values = hub.values;
    this.registry = new ReminderRegistry(grains, store, ({ id, dueAt }) => this.service?.expect(id, dueAt));
    if (!hub.silo || !store) return;
    const receiver = new TickReceiver(grains, store);
    const tickGrain = hub.offer<DueReminder, number | null>({
      name: 'tick',
      serve: (reminder, answer) => receiver.receive(reminder, answer),
      addressFor: (reminder) => hub.addressOfOtherOwner(reminder),
      precedence: Precedence.Awaited,
    });
    if (hostsService) this.service = new ReminderService(hub, hub.silo, store, tickGrain);
  }

  bookOf(activation: Activation): ReminderBook {
    return new GrainReminderBook(activation, this.registry);
  }

  start(): void {
    const { silo, publicServer } = this.grains.hub;
    const reminders = new Reminders(() => Promise.resolve(this));
    if (silo) publicServer.serve('reminder', 'reminders', (request) => serveReminders(request, reminders));
    this.service?.start();
  }

  sweepSoon(): void {
    this.service?.onAcquired();
  }

  async stop(): Promise<void> {
    await this.service?.stop();
  }
}
