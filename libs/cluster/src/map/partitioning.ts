/** Stored rows name their partition, so this number and the hash are part of the stored format. */
export const PARTITION_COUNT = 64;

export function partitionOf(key: string): number {
  // FNV-1a over UTF-16 units, and a last mix so that the low bits depend on all of it.
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return ((hash ^ (hash >>> 13)) >>> 0) % PARTITION_COUNT;
}

/**
 * Who should own each partition: shares differ by at most one, and as few partitions move as possible.
 * Every silo works out the same plan from the same map. With no candidate, nothing moves.
 */
export function planOwners(owners: readonly string[], candidates: readonly string[]): readonly string[] {
  if (candidates.length === 0) return owners;
  const held = new Map(candidates.map((id) => [id, owners.filter((owner) => owner === id).length]));
  const richestFirst = candidates.toSorted((a, b) => held.get(b)! - held.get(a)! || (a < b ? -1 : 1));
  const share = Math.floor(owners.length / candidates.length);
  const room = new Map(richestFirst.map((id, rank) => [id, share + Number(rank < owners.length % candidates.length)]));
  const take = (id: string): boolean => {
    const left = room.get(id) ?? 0;
    if (left > 0) room.set(id, left - 1);
    return left > 0;
  };
  const byId = candidates.toSorted();
  return owners.map((owner) => (take(owner) ? owner : undefined)).map((kept) => kept ?? byId.find(take)!);
}
