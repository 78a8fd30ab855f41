import type { Hub } from '@granary/cluster';
import { Precedence } from '@granary/core';
import { bytesInPieces } from '@granary/store';

/** A small query can have a large answer, which takes its room from the moment that its values are read. */
export function withRoomFor<T>(stored: (string | null)[], hub: Hub, load: () => Promise<T>): Promise<T> {
  const bytes = stored.reduce((sum, value) => sum + bytesInPieces(value), 0);
  if (bytes === 0) return load();
  return hub.messenger.unsentReplies.run(Precedence.Outside, bytes, () => 'reading large values', load);
}
