import fc from 'fast-check';
import { PARTITION_COUNT, partitionOf, planOwners } from './partitioning';

const IDS = ['a', 'b', 'c', 'd', 'e'];
const anyOwners = fc.array(fc.constantFrom('', ...IDS), { minLength: PARTITION_COUNT, maxLength: PARTITION_COUNT });
const anyCandidates = fc.shuffledSubarray(IDS, { minLength: 1 });

describe('partitioning', () => {
  it('keeps its hash, which stored rows depend on', () => {
    expect(['alice', 'Alice', '0', '한글'].map(partitionOf)).toEqual([34, 56, 45, 17]);
  });

  it('plans even shares among the candidates, the same on every silo', () => {
    fc.assert(
      fc.property(anyOwners, anyCandidates, (owners, candidates) => {
        const plan = planOwners(owners, candidates);
        const shares = candidates.map((id) => plan.filter((owner) => owner === id).length);
        expect(shares.reduce((sum, share) => sum + share)).toBe(PARTITION_COUNT);
        expect(Math.max(...shares) - Math.min(...shares)).toBeLessThanOrEqual(1);
        expect(planOwners(owners, candidates.toReversed())).toEqual(plan);
        expect(planOwners(plan, candidates)).toEqual(plan);
      }),
    );
  });

  it('moves partitions only to a silo that joins', () => {
    const before = planOwners(new Array<string>(PARTITION_COUNT).fill(''), ['b', 'c', 'd']);
    const moved = planOwners(before, ['a', 'b', 'c', 'd']).filter((owner, part) => owner !== before[part]);
    expect(moved).toEqual(new Array<string>(16).fill('a'));
  });
});
