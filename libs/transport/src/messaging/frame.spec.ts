import fc from 'fast-check';
import { decodeFrame, encodeCall, encodeFrame, encodeReply, Outcome } from './frame';

const RUNS = { seed: 1, numRuns: 300 };
const name = fc.stringMatching(/^[\w-]{1,20}$/);
const body = fc.json({ stringUnit: 'binary', maxDepth: 2 });
const outcome = fc.constantFrom(Outcome.Result, Outcome.Error, Outcome.Declined);

describe('a frame', () => {
  it('gives back its calls and replies', () => {
    const [calls, replies] = [fc.array(fc.tuple(name, body)), fc.array(fc.tuple(fc.nat(), outcome, body))];
    const property = fc.property(name, fc.maxSafeNat(), calls, replies, (sender, firstId, calls, replies) => {
      const frame = encodeFrame(
        sender,
        firstId,
        calls.map((call) => encodeCall(...call)),
        replies.map((reply) => encodeReply(...reply)),
      );
      const parsed = (entry: unknown[]): unknown[] => entry.with(-1, JSON.parse(entry.at(-1) as string));
      expect(decodeFrame(frame)).toEqual([sender, firstId, calls.map(parsed), replies.map(parsed)]);
    });
    fc.assert(property, RUNS);
  });

  it('is refused when it is cut short', () => {
    const property = fc.property(body, fc.nat(), (json, cut) => {
      const frame = encodeFrame('a', 0, [encodeCall('b', json)], []);
      expect(() => decodeFrame(frame.subarray(0, cut % frame.length))).toThrow('JSON');
    });
    fc.assert(property, RUNS);
  });

  it.each(['', 'a.b', 'a b', '>', 'a\n', 'a'.repeat(65)])('is refused when its sender is %j', (sender) => {
    expect(() => decodeFrame(Buffer.from(JSON.stringify([sender, 0, [], []])))).toThrow('not a frame');
  });
});
