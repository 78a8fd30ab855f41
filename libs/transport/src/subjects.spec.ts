import fc from 'fast-check';
import { decodeToken, encodeToken } from './subjects';

describe('tokens', () => {
  it('hold any text in characters that NATS gives no meaning', () => {
    fc.assert(
      fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: 'binary-ascii' })), (text) => {
        expect(encodeToken(text)).toMatch(/^([\w-]|%[0-9A-F]{2})*$/);
        expect(decodeToken(encodeToken(text))).toBe(text);
      }),
    );
  });

  it.each(['%', '%4', '%zz', '%FF', '%ED%A0%80', 'a\uFFFD'])('are refused when they read %j', (token) => {
    expect(() => decodeToken(token)).toThrow(/not percent-encoded UTF-8/);
  });
});
