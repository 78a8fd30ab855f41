import { DEFAULT_LIMITS, ErrorCodec, ValueCodec } from '@granary/core';
import type { Received } from '@granary/grains';
import type { InstanceRow } from '@granary/store';
import type { OrchestrationContext } from '../api/orchestration-context';
import type { Orchestration } from '../api/task';
import type { HistoryEvent } from '../replay/events';
import { Run } from '../replay/run';
import { Episode } from './episode';
import type { Order } from './messages';

type Code = (ctx: OrchestrationContext) => Orchestration;

const values = new ValueCodec(DEFAULT_LIMITS);
const errors = new ErrorCodec(values);

/** An instance without servers. It starts at time 0, or from a history. */
function open(run: Code, history: HistoryEvent[] = []) {
  const live = new Run({ code: { run }, instanceId: 'id', name: 'flow', version: '', input: 'null', values, errors });
  function at(now: number, act: (episode: Episode) => unknown): Episode {
    const episode = new Episode(live, { birth: 'birth' } as InstanceRow, now, errors);
    act(episode);
    history.push(...episode.events);
    return episode;
  }
  for (const event of history) live.replay(event);
  at(0, (episode) => live.finishReplay('seed', 0).forEach((event) => episode.record(event)));
  return { live, at, history };
}

function sent(sentAt: number, order: Order): Received {
  return [{ sentAt, method: order.kind, args: '' } as Received[0], JSON.stringify(order)];
}

function raised(sentAt: number, name: string): Received {
  return sent(sentAt, { kind: 'event', name, value: String(sentAt) });
}

function resultOf(code: Code, messages: Received[]): unknown {
  const { at, live } = open(code);
  for (let episodes = 0; !live.ending && episodes < 10; episodes++)
    at(1000, (episode) => messages.splice(0, episode.receive(messages, 1000)));
  return live.ending?.status === 'Completed' ? values.decode(live.ending.output) : live.ending;
}

describe('after downtime', () => {
  it('a deadline parts the events that came before it from the rest', () => {
    function* auction(ctx: OrchestrationContext): Orchestration {
      const bids = [];
      for (let bid; (bid = yield* ctx.waitForExternalEvent('bid', { timeout: new Date(100), default: 0 }));)
        bids.push(bid);
      return bids;
    }
    expect(resultOf(auction, [raised(10, 'bid'), raised(99, 'bid'), raised(101, 'bid')])).toEqual([10, 99]);
  });

  it('a late event does not overtake its timeout, however many timers are due', () => {
    function* busy(ctx: OrchestrationContext): Orchestration {
      for (let index = 0; index < 2500; index++) ctx.createTimer(1);
      return yield* ctx.waitForExternalEvent('a', { timeout: 100, default: 'timed out' });
    }
    expect(resultOf(busy, [raised(200, 'a')])).toBe('timed out');
  });

  it('a termination gets past timers that never run out', () => {
    const { at } = open(function* (ctx) {
      for (;;) yield ctx.createTimer(new Date(0));
    });
    const messages = [raised(1, 'a'), sent(2, { kind: 'terminate', reason: '' })];
    expect(at(10, (episode) => episode.receive(messages, 10)).ending?.status).toBe('Terminated');
  });
});

describe('waits that are yielded on only after their timeout', () => {
  function* late(ctx: OrchestrationContext): Orchestration {
    const waits = [1, 2].map(() => ctx.waitForExternalEvent<unknown>('a', { timeout: 100, default: 'timed out' }));
    yield ctx.createTimer(500);
    return yield* ctx.Task.all(waits);
  }

  it.each([
    [
      [10, 20],
      [10, 20],
    ],
    [[10], [10, 'timed out']],
    [
      [10, 200],
      [10, 'timed out'],
    ],
    [[200], ['timed out', 'timed out']],
  ])('take the events that came in time: of %j, %j', (times, results) => {
    expect(
      resultOf(
        late,
        times.map((time) => raised(time, 'a')),
      ),
    ).toEqual(results);
  });
});

it('the time of an orchestrator does not go back with the clock', () => {
  const { at, live } = open(function* (ctx) {
    yield ctx.waitForExternalEvent('a');
    yield ctx.waitForExternalEvent('a');
    return ctx.currentUtcDateTime.getTime();
  });
  for (const now of [500, 400]) at(now, (episode) => episode.receive([raised(1, 'a')], now));
  expect(live.ending).toEqual({ status: 'Completed', output: '500' });
});

it('an order for an earlier instance of the same id is dropped', () => {
  const { at } = open(function* (ctx) {
    yield ctx.waitForExternalEvent('a');
  });
  const episode = at(5, (next) => next.receive([sent(1, { kind: 'terminate', reason: '', birth: 'earlier' })], 5));
  expect([episode.ending, episode.changes.length]).toEqual([undefined, 1]);
});

it('a loop that waits for nothing new fails, and does not hold up the process', () => {
  const { live } = open(function* (ctx) {
    for (const done = ctx.Task.all([]); ;) yield done;
  });
  expect(live.ending).toMatchObject({ status: 'Failed', output: expect.stringContaining('loops without waiting') });
});

it.each<[string | undefined, Code]>([
  [
    undefined,
    function* (ctx) {
      yield ctx.callActivity('A', 'another input');
    },
  ],
  [
    'At step 0 the history has the activity a, but the code asks for a timer.',
    function* (ctx) {
      yield ctx.createTimer(1);
    },
  ],
  [
    'At step 1 the history waits, but the code asks for the activity b.',
    function* (ctx) {
      yield ctx.Task.all([ctx.callActivity('a'), ctx.callActivity('b')]);
    },
  ],
  ['At step 0 the history has the activity a, but the code ends.', function* () {}],
  [
    'At step 0 the history has the activity a, but the code throws "a bug".',
    function* () {
      yield* [];
      throw new Error('a bug');
    },
  ],
])('changed code is compared by the kinds and names of its steps: %s', (mismatch, changed) => {
  const { history } = open(function* (ctx) {
    yield ctx.callActivity('a');
  });
  const { live } = open(changed, history);
  expect([live.mismatch, live.ending]).toEqual([mismatch, undefined]);
});
