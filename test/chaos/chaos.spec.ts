import { runChaos } from './run';

jest.setTimeout(240_000);

it('keeps every guarantee through a short run of faults', async () => {
  const { violations, faults } = await runChaos({ seed: 1, seconds: 25 });

  expect(violations).toEqual([]);
  expect(faults.length).toBeGreaterThan(5);
});

describe('the checkers notice', () => {
  // Each fault outlasts the lease, and falls on silos that are all at work.
  const common = { seed: 1, seconds: 10, faultDurationMs: 5000 };

  it('a silo without the fence', async () => {
    const faults = ['hold back a commit'] as const;
    const { violations } = await runChaos({
      ...common,
      sabotage: 'fence',
      faultDurationMs: 7000,
      faults,
      workloads: ['lists'],
    });

    expect(violations).toContainEqual(expect.stringMatching(/^lists: (lost|misplaced|stale)/));
  });

  it('a message that is removed apart from its effect', async () => {
    const faults = ['kill a silo'] as const;
    const { violations } = await runChaos({ ...common, sabotage: 'atomic-removal', faults, workloads: ['signals'] });

    expect(violations).toContainEqual(expect.stringMatching(/^signals: doubled/));
  });

  it('a reply that does not wait for its commit', async () => {
    const faults = ['cut a link to MySQL'] as const;
    const { violations } = await runChaos({ ...common, sabotage: 'wait-for-durability', faults, workloads: ['lists'] });

    expect(violations).toContainEqual(expect.stringMatching(/^lists: lost/));
  });
});
