import { GranaryError, quote } from '@granary/core';
import type { Reminder } from '@granary/grains';
import type { PublicRequest } from '@granary/transport';
import type { Reminders } from './reminders';

/** Answers `<hub>.reminder.<operation>`. `Reminders` checks the body. */
export async function serveReminders(request: PublicRequest, reminders: Reminders): Promise<unknown> {
  const [operation] = request.tokens('reminder', ['operation']);
  const body = request.arguments[0] as never;
  switch (operation) {
    case 'register':
      return withPlainTimes(await reminders.register(body));
    case 'unregister':
      return reminders.unregister(body);
    case 'get':
      return reminders.get(body).then((reminder) => reminder && withPlainTimes(reminder));
    case 'list':
      return (await reminders.list(body)).map(withPlainTimes);
    default:
      throw new GranaryError(
        'GRANARY_INVALID_SUBJECT',
        `The reminder service has register, unregister, get and list, but no ${quote(operation)}.`,
      );
  }
}

function withPlainTimes(reminder: Reminder): object {
  const { firstTickTime, nextTickTime } = reminder;
  return { ...reminder, firstTickTime: firstTickTime.toISOString(), nextTickTime: nextTickTime.toISOString() };
}
