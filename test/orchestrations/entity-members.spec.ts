import { EntityId, Grain, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';
import { runFlow, step } from './flows';

@Grain('tally')
class Tally {
  constructor(@InjectState(() => ({ sum: 0 })) private readonly state: GrainState<{ sum: number }>) {}

  @GrainMethod()
  add(amount: number): number {
    this.state.update((state) => void (state.sum += amount));
    return this.state.value.sum;
  }
}

it("Azure's calls and the typed ones reach the same grain, in their order", async () => {
  const sums = await runFlow(
    function* (ctx) {
      const [id, tally] = [new EntityId('TALLY', 'a'), ctx.entity(Tally, 'a')];
      ctx.signalEntity(id, 'add', 1);
      ctx.signal(Tally, 'a').add(2);
      return yield* ctx.Task.all([ctx.callEntity(id, 'add', 4), tally.add(8), ctx.callEntity(tally, 'add', 16)]);
    },
    [Tally],
  );
  expect(sums).toEqual([7, 15, 31]);
});

it('isLocked tells what is held, in sorted order, from the grant to the release', async () => {
  const seen = await runFlow(
    function* (ctx) {
      const asked = ctx.lock(ctx.entity(Tally, 'b'), new EntityId(Tally, 'a'));
      const before = ctx.isLocked();
      const lock = yield* asked;
      const during = ctx.isLocked();
      lock.release();
      return [before, during, ctx.isLocked(), lock.ownedLocks];
    },
    [Tally],
  );
  const ownedLocks = ['a', 'b'].map((key) => ({ name: 'tally', key }));
  const free = { isLocked: false, ownedLocks: [] };
  expect(seen).toEqual([free, { isLocked: true, ownedLocks }, free, ownedLocks]);
});

it('an entity call that is never yielded fails the instance', async () => {
  const running = runFlow(
    function* (ctx) {
      ctx.entity(Tally, 'a').add(1);
      yield* step(ctx, 'other');
    },
    [Tally],
  );
  await expect(running).rejects.toThrow(/without yielding the call of tally.*add/);
});
