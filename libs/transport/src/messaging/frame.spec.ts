import fc from 'fast-check';
import { type Body, decodeFrame, encodeFrame, type Heading, Outcome } from './frame';

const RUNS = { seed: 1, numRuns: 300 };
const name = fc.stringMatching(/^[\w-]{1,20}$/);
const heading = fc
  .constantFrom<Heading>('a', 'b', ['a'], ['a', 'b'], ['a', 'c'])
  .map((given) => structuredClone(given));
const outcome = fc.constantFrom(Outcome.Result, Outcome.Error, Outcome.Declined);
const longText = fc.constantFrom('a', '"\n', '\uFEFF\0', 'é😀', '\uD83D').map((unit) => unit.repeat(1100));
const key = fc.oneof(fc.constantFrom('__proto__', '2', '1'), fc.string());
const member = fc.oneof(longText, fc.array(longText, { maxLength: 2 }), fc.jsonValue({ maxDepth: 2 }));
const record = fc.array(fc.tuple(key, member), { maxLength: 4 }).map(Object.fromEntries);
const json = fc.oneof(member, record).map((value) => JSON.stringify(value));
const body = fc
  .tuple(json, fc.boolean())
  .map(([text, isText]): Body => (isText ? text : { json: JSON.parse(text), length: text.length }));

const textOf = (given: Body): string => (typeof given === 'string' ? given : JSON.stringify(given.json));

describe('a frame', () => {
  it('gives back its calls and replies, and leaves their bodies as they were', () => {
    const calls = fc.array(fc.record({ heading, body }), { maxLength: 4 });
    const replies = fc.array(fc.record({ callId: fc.nat(3), outcome, body }), { maxLength: 4 });
    const property = fc.property(name, fc.maxSafeNat(), calls, replies, (sender, firstId, calls, replies) => {
      const expected = (): string =>
        JSON.stringify([
          sender,
          firstId,
          calls.map((call) => [call.heading, JSON.parse(textOf(call.body))]),
          replies.map((reply) => [reply.callId, reply.outcome, JSON.parse(textOf(reply.body))]),
        ]);
      const before = expected();
      const frame = decodeFrame(encodeFrame(sender, firstId, calls, replies));
      const found = JSON.stringify([
        frame[0],
        frame[1],
        frame[2].flatMap(([heading, ...bodies]) => bodies.map((body) => [heading, body])),
        frame[3].flatMap(([callId, outcome, ...bodies]) => bodies.map((body, n) => [callId + n, outcome, body])),
      ]);
      expect([found, expected()]).toEqual([before, before]);
    });
    fc.assert(property, RUNS);
  });

  it('carries a long text as it is', () => {
    const text = '"'.repeat(5000);
    const frame = encodeFrame('a', 0, [{ heading: 'b', body: { json: [text], length: text.length } }], []);
    expect(frame.toString()).toContain(text);
  });

  it('is refused when it is cut short', () => {
    const property = fc.property(body, fc.nat(), (body, cut) => {
      const frame = encodeFrame('a', 0, [{ heading: 'b', body }], []);
      expect(() => decodeFrame(frame.subarray(0, cut % frame.length))).toThrow(/JSON|cut short/);
    });
    fc.assert(property, RUNS);
  });

  it.each(['', 'a.b', 'a b', '>', 'a\n', 'a'.repeat(65)])('is refused when its sender is %j', (sender) => {
    expect(() => decodeFrame(Buffer.from(JSON.stringify([sender, 0, [], []])))).toThrow('not a frame');
  });
});
