import fc from 'fast-check';
import { decodeToken, encodeToken, isFitForReply, Subjects } from './subjects';

describe('tokens', () => {
  it('hold any text in characters that NATS gives no meaning', () => {
    fc.assert(
      fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: 'binary-ascii' })), (text) => {
        expect(encodeToken(text)).toMatch(/^([\w-]|%[0-9A-F]{2})*$/);
        expect(decodeToken(encodeToken(text))).toBe(text);
      }),
      { seed: 1 },
    );
  });

  it.each(['%', '%4', '%zz', '%FF', '%ED%A0%80', 'a\uFFFD'])('are refused when they read %j', (token) => {
    expect(() => decodeToken(token)).toThrow(/not percent-encoded UTF-8/);
  });
});

describe('a reply subject', () => {
  it.each(['_INBOX.a.b', '_R_.a', '_GR_.a.b._INBOX.c', 'billing.replies.1', 'shop.grains'])('may be %s', (subject) => {
    expect(isFitForReply(subject)).toBe(true);
  });

  it('may be no subject of any hub', () => {
    const hubs = fc.stringMatching(/^[a-z][a-z0-9]{2,44}$/).map((hub) => new Subjects(hub));
    const property = fc.property(hubs, fc.string({ minLength: 1 }), (subjects, key) => {
      const own = [subjects.anySilo, subjects.node(encodeToken(key)), subjects.tick({ type: 'a', key }, key)];
      expect(own.filter(isFitForReply)).toEqual([]);
    });
    fc.assert(property, { seed: 1 });
  });
});

it.each(['other._.node.a', 'shop._.node.', 'shop._.node.a.b', 'shop._.silos', 'a'])('%s is no node of shop', (text) => {
  expect(new Subjects('shop').nodeIdIn(text)).toBeUndefined();
});
