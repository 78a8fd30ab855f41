import { Grain, GrainContext, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { TestHub } from '../support/test-hub';

@Grain('remembering')
class Remembering {
  constructor(
    @InjectState(() => null) private readonly state: GrainState<string | null>,
    private readonly ctx: GrainContext,
  ) {}

  /** Stores its key, and gives what its activation had loaded. */
  @GrainMethod() swap() {
    const loaded = this.state.value;
    this.state.set(this.ctx.key);
    this.ctx.deactivateOnIdle();
    return loaded;
  }
}

describe('keys', () => {
  const keys = [
    ...[
      'abc',
      'ABC',
      'abc ',
      ' abc',
      'a.b',
      'a%2Eb',
      '*',
      '>',
      'a\nb',
      'a\r\n',
      'a\0',
      'a',
      'a/b',
      `'"\\`,
      '__proto__',
    ],
    ...['한글', '한글'.normalize('NFD'), '\uFFFD', '\uFEFFabc', 'k'.repeat(256), '😀'.repeat(256)],
  ];

  it.each(['MySQL', 'SQLite'])('are each a grain of their own, in memory and in %s', async (database) => {
    const hub = await TestHub.create();
    const silo = await (database === 'MySQL' ? hub.silo([Remembering]) : startEmbedded([Remembering]));
    const { grains } = database === 'MySQL' ? await hub.client() : silo;
    const swapAll = () => Promise.all(keys.map((key) => grains.get(Remembering, key).swap()));
    expect(await swapAll()).toEqual(keys.map(() => null));
    expect(await swapAll()).toEqual(keys);
  });

  it.each([
    ['empty', '', 'must not be empty'],
    ['257 characters long', 'k'.repeat(257), 'at most 256 characters'],
    ['5,000 characters long', 'k'.repeat(5000), 'at most 256 characters'],
    ['half of a surrogate pair', '\uD83D', 'must be valid Unicode'],
    ['numbers', 42, 'must be text, not 42'],
  ])('that are %s are refused before they are sent', async (_, key, text) => {
    const { grains } = await startEmbedded([Remembering]);
    expect(() => grains.get(Remembering, key as string)).toThrow(text);
    expect(() => grains.signal(Remembering, key as string)).toThrow(text);
  });
});
