import { Inject, Injectable, Module, type Provider, Scope } from '@nestjs/common';
import { type OrchestrationContext, Orchestrator } from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { failureOf } from '../support/script';
import { TestHub } from '../support/test-hub';
import { gatedStep, orchestrator, step, Steps } from './flows';

const waiting = (ctx: OrchestrationContext) => gatedStep(ctx, 'go');

it("an orchestrator is given its module's providers, and each instance has an object of its own", async () => {
  @Injectable()
  class Prices {
    readonly unit = 3;
  }
  @Orchestrator('quote')
  class Quote {
    @Inject('CURRENCY') private readonly currency!: string;
    private total = 0;

    constructor(private readonly prices: Prices) {}

    *run(ctx: OrchestrationContext, count: number) {
      this.total += count * this.prices.unit;
      yield* step(ctx, 'a');
      return `${this.total} ${this.currency}`;
    }
  }
  @Module({ providers: [Quote, Prices, Steps, { provide: 'CURRENCY', useValue: 'EUR' }] })
  class Sales {}

  const { client } = await startEmbedded({ imports: [Sales] });
  expect(await Promise.all([1, 2].map((input) => client.run(Quote, { input })))).toEqual(['3 EUR', '6 EUR']);
});

describe('the boot refuses', () => {
  @Orchestrator('flow')
  class Async {
    async run() {}
  }
  @Orchestrator('flow')
  class AsyncGenerator {
    async *run() {}
  }
  @Orchestrator('flow')
  class Plain {
    run() {}
  }
  @Orchestrator('flow')
  class Empty {}
  @Injectable({ scope: Scope.REQUEST })
  class PerRequest {}
  @Orchestrator('flow')
  class Scoped {
    constructor(readonly dependency: PerRequest) {}
    *run() {}
  }

  it.each<[string, Provider[], RegExp]>([
    ['an async method', [Async], /Async.run must be a synchronous generator/],
    ['an async generator', [AsyncGenerator], /must be a synchronous generator/],
    ['a plain method', [Plain], /must be a synchronous generator/],
    ['a class without run', [Empty], /must be a synchronous generator/],
    ['a request-scoped dependency', [Scoped, PerRequest], /PerRequest/],
    ['two classes of one name', [orchestrator('twin', waiting), orchestrator('TWIN', waiting)], /both named "twin"/],
  ])('%s', async (_, providers, message) => {
    expect(await failureOf(startEmbedded(providers))).toMatchObject({
      code: 'GRANARY_INVALID_SETUP',
      message: expect.stringMatching(message),
    });
  });

  it('an orchestrator without a database', async () => {
    const hub = await TestHub.create();
    await expect(hub.client([orchestrator('flow', waiting)])).rejects.toThrow(/database/);
  });

  it('a bad name, version or option', () => {
    expect(() => Orchestrator('a@b')).toThrow("An orchestrator's name");
    expect(() => Orchestrator('flow', { version: 'a b' })).toThrow('A version is up to 64');
    expect(() => Orchestrator('flow', { retry: 1 } as never)).toThrow('retry');
  });
});
