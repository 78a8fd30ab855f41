import { HttpException, NotFoundException } from '@nestjs/common';
import { Grain, GrainContext, GrainMethod, type GrainState, InjectState, isGranaryError } from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { failureOf } from '../support/script';
import { TestHub } from '../support/test-hub';

class Money {
  constructor(readonly cents: bigint) {}

  format() {}
}

class OutOfStock extends HttpException {
  readonly sku = 'rye';

  constructor() {
    super({ reason: 'sold out' }, 409);
  }
}

const THROWN = {
  notFound: () => new NotFoundException('No such shelf'),
  custom: () => new OutOfStock(),
  caused: () =>
    Object.assign(new Error('Payment failed', { cause: new TypeError('Bad card', { cause: { at: new Date(5) } }) }), {
      name: 'PaymentError',
      code: 'E_PAYMENT',
      socket: () => {},
    }),
  text: () => 'just text',
};

@Grain('shelf')
class Shelf {
  private kept: unknown[] = [];

  constructor(
    @InjectState(() => null) private readonly state: GrainState<unknown>,
    private readonly ctx: GrainContext,
  ) {}

  @GrainMethod() echo(...args: unknown[]) {
    return args;
  }

  @GrainMethod() store(value: unknown) {
    this.state.set(value);
    this.ctx.deactivateOnIdle();
  }

  @GrainMethod() load() {
    return this.state.value;
  }

  @GrainMethod() keep(list: unknown[] = this.kept) {
    this.kept = list;
    list.push('callee');
    return list;
  }

  @GrainMethod({ immutable: true }) share(value: object) {
    return value;
  }

  @GrainMethod() fail(what: keyof typeof THROWN): void {
    throw THROWN[what]();
  }
}

async function shelves() {
  const hub = await TestHub.create();
  return [await hub.silo([Shelf]), await hub.client()].map(({ grains }) => grains.get(Shelf, 'a'));
}

describe('a value', () => {
  it('is the same after a local call, a remote call and storage', async () => {
    const value = {
      json: [null, true, 1.5, 'text \0 한글 \uD83D', {}, []],
      missing: undefined,
      numbers: [NaN, Infinity, -Infinity, -(2n ** 80n)],
      when: new Date('2027-01-02T03:04:05.678Z'),
      bytes: Buffer.from([0, 255]),
      map: new Map<unknown, unknown>([[{ id: 1 }, new Set([undefined, new Date(0)])]]),
      lookalike: { $date: 'not a date' },
    };
    for (const shelf of await shelves()) {
      expect(await shelf.echo(value, undefined)).toStrictEqual([value, undefined]);
      await shelf.store(value);
      expect(await shelf.load()).toStrictEqual(value);
      await shelf.store(undefined);
      expect(await shelf.load()).toBeUndefined();
    }
  });

  it('that is an instance of a class arrives as plain data', async () => {
    for (const shelf of await shelves()) expect(await shelf.echo(new Money(5n))).toStrictEqual([{ cents: 5n }]);
  });

  it('that cannot be carried is refused with its path', async () => {
    for (const shelf of await shelves()) {
      expect(await failureOf(shelf.echo(1, { lines: [{ total: () => 1 }] }))).toMatchObject({
        code: 'GRANARY_INVALID_VALUE',
        message:
          "Cannot carry the arguments of shelf('a').echo (the method did not run): value[1].lines[0].total is a function.",
      });
      await expect(shelf.echo({ shelf })).rejects.toThrow('value[0].shelf is of the type GrainReference');
    }
  });

  it('is never shared between caller and callee', async () => {
    for (const shelf of await shelves()) {
      const list = ['given'];
      const call = shelf.keep(list);
      list.push('after the call');
      const [first, second] = await Promise.all([call, shelf.keep()]);
      second.push('after the result');
      expect(list).toEqual(['given', 'after the call']);
      expect(first).toEqual(['given', 'callee']);
      expect(await shelf.keep()).toEqual(['given', 'callee', 'callee', 'callee']);
    }
  });

  it('is shared by a local call of an immutable method', async () => {
    const value = { large: true };
    expect(await (await startEmbedded([Shelf])).grains.get(Shelf, 'a').share(value)).toBe(value);
  });
});

describe('an error, for a local and a remote caller alike,', () => {
  const failuresOf = async (what: keyof typeof THROWN) =>
    Promise.all((await shelves()).map((shelf) => failureOf(shelf.fail(what))));

  it("stays an exception of Nest's, with its status, its response and the callee's stack", async () => {
    for (const error of await failuresOf('notFound')) {
      expect(error).toBeInstanceOf(NotFoundException);
      expect(error).toMatchObject({ name: 'NotFoundException', message: 'No such shelf', status: 404 });
      expect((error as Error as NotFoundException).getResponse()).toEqual(THROWN.notFound().getResponse());
      expect(error.stack).toContain('Shelf.fail');
    }
  });

  it("stays an HttpException if its class is the app's own", async () => {
    for (const error of await failuresOf('custom')) {
      expect(error).toBeInstanceOf(HttpException);
      expect(error).toMatchObject({ name: 'OutOfStock', status: 409, sku: 'rye', response: { reason: 'sold out' } });
    }
  });

  it('keeps its name, message, code and causes, and loses only what cannot be carried', async () => {
    for (const error of await failuresOf('caused')) {
      expect(error).toMatchObject({ name: 'PaymentError', message: 'Payment failed', code: 'E_PAYMENT' });
      expect(error.cause).toBeInstanceOf(TypeError);
      expect(error.cause).toMatchObject({ message: 'Bad card', cause: { at: new Date(5) } });
      expect(error).not.toHaveProperty('socket');
      expect(isGranaryError(error)).toBe(false);
    }
  });

  it('is an Error, whatever was thrown', async () => {
    for (const error of await failuresOf('text')) expect(error).toStrictEqual(new Error('just text'));
  });
});
