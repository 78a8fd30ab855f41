import { performance } from 'node:perf_hooks';
import { Deferred, forward } from '@granary/core';
import { CommitPipeline, type Database, ReminderStore } from '@granary/store';
import { Grain, type GrainContext } from 'nestjs-granary';
import { TickReceiver } from '../../libs/reminders/src/tick-receiver';
import { startEmbedded } from '../support/embedded';
import { Gate } from '../support/eventually';
import { afterTest } from '../support/test-hub';
import { firstTicks, inTurn, Recorder, script } from './recorder';

let onActivate: () => unknown;

@Grain('hooked')
class Hooked extends Recorder {
  async onActivate(): Promise<void> {
    await onActivate();
  }
}

/** Alice is out of memory. Unless `isNew`, her partition has been in use. */
async function start({ type = Recorder, isNew = false } = {}) {
  onActivate = () => {};
  afterTest(() => void jest.restoreAllMocks());
  const { grains, reminders } = await startEmbedded([type]);
  const alice = grains.get(type, 'alice');
  if (!isNew) await inTurn(alice, (ctx) => ctx.deactivateOnIdle());
  const address = (name: string) => ({ type, key: 'alice', name });
  const register = (name: string, payload?: string) => reminders.register({ ...address(name), dueTime: 0, payload });
  const { arrival, answer } = watchFirstTick();
  return {
    alice,
    arrival,
    register,
    unregister: (name: string) => reminders.unregister(address(name)),

    /** Registers "due", and keeps the service's read of it from the service until `release`. */
    async sight() {
      const { stamps } = ReminderStore.prototype;
      const gate = new Gate();
      let database!: Database;
      jest.spyOn(ReminderStore.prototype, 'stamps').mockImplementation(async function (this: ReminderStore, ids) {
        database = this['database'];
        const found = await stamps.call(this, ids);
        await gate.pass();
        return found;
      });
      await register('due', 'sighted');
      await gate.reached;
      return {
        release: gate.open,
        /** As another silo would, without a word to this one. */
        removeElsewhere: () => database.execute(database.sql`DELETE FROM granary_reminders`),
      };
    },

    /** The payloads of the ticks so far, once the first that was sent has been answered. */
    async ticked() {
      await answer;
      return script.seen.map(({ payload }) => payload);
    },
  };
}

function holdNextCommit(): Gate {
  const { commit } = CommitPipeline.prototype;
  const gate = new Gate();
  jest.spyOn(CommitPipeline.prototype, 'commit').mockImplementationOnce(function (this: CommitPipeline, ...given) {
    return gate.pass().then(() => commit.apply(this, given));
  });
  return gate;
}

function watchFirstTick() {
  const { receive } = TickReceiver.prototype;
  const [arrival, answer] = [new Deferred(), new Deferred<number | null>()];
  jest.spyOn(TickReceiver.prototype, 'receive').mockImplementationOnce(function (this: TickReceiver, tick, receiver) {
    forward(answer.promise, receiver);
    receive.call(this, tick, answer);
    arrival.resolve();
  });
  return { arrival: arrival.promise, answer: answer.promise };
}

describe('a reminder that the service has read as due', () => {
  it('brings its payload, short or long', async () => {
    const { register } = await start();
    for (const payload of ['é', 'é'.repeat(2000)]) {
      await register(`${payload.length}`, payload);
      expect(await firstTicks(`${payload.length}`)).toMatchObject([{ payload }]);
    }
  });

  it.each(['has landed', 'is still on its way'])("does not tick if its grain's removal of it %s", async (when) => {
    const { alice, arrival, sight, ticked } = await start();
    const commit = holdNextCommit();
    const removal = inTurn(alice, (ctx) => ctx.unregisterReminder('due'));
    await commit.reached;
    const { release } = await sight();
    if (when === 'is still on its way') {
      release();
      await arrival;
    }
    commit.open();
    await removal;
    release();

    expect(await ticked()).toEqual([]);
  });

  it('does not tick if this silo has removed it', async () => {
    const { sight, unregister, ticked } = await start();
    const { release } = await sight();
    await unregister('due');
    release();

    expect(await ticked()).toEqual([]);
  });

  it('ticks only as its replacement if this silo has replaced it', async () => {
    const { sight, register, ticked } = await start();
    const { release } = await sight();
    await register('due', 'replacement');
    release();

    // The first try may come in the millisecond before the replacement is due.
    await firstTicks('due');
    expect(await ticked()).toEqual(['replacement']);
  });

  describe('and that another silo has removed', () => {
    it.each<[string, (ctx: GrainContext) => void]>([
      ['stays in memory', () => {}],
      ['leaves memory', (ctx) => ctx.deactivateOnIdle()],
    ])('does not tick if its grain has had a turn since, and %s', async (_case, turn) => {
      const { alice, sight, ticked } = await start();
      const { release, removeElsewhere } = await sight();
      await removeElsewhere();
      await inTurn(alice, turn);
      release();

      expect(await ticked()).toEqual([]);
    });

    it('does not tick if its grain has run onActivate since', async () => {
      const { sight, ticked } = await start({ type: Hooked });
      const { release, removeElsewhere } = await sight();
      onActivate = removeElsewhere;
      release();

      expect(await ticked()).toEqual([]);
    });

    it("does not tick if that silo may have been its grain's owner", async () => {
      const { sight, ticked } = await start({ isNew: true });
      const { release, removeElsewhere } = await sight();
      await removeElsewhere();
      release();

      expect(await ticked()).toEqual([]);
    });

    it('does not tick if the read is a second old', async () => {
      const { sight, ticked } = await start();
      const { release, removeElsewhere } = await sight();
      await removeElsewhere();
      const now = performance.now.bind(performance);
      jest.spyOn(performance, 'now').mockImplementation(() => now() + 1000);
      release();

      expect(await ticked()).toEqual([]);
    });
  });
});
