import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { forwardRef, Inject, Injectable, Module, Optional, Scope, UseGuards } from '@nestjs/common';
import { INQUIRER, REQUEST } from '@nestjs/core';
import { Test, type TestingModuleBuilder } from '@nestjs/testing';
import { Grain, GrainContext, GrainMethod, Grains, type GrainState, GranaryModule, InjectState } from 'nestjs-granary';
import { startEmbedded } from '../support/embedded';
import { eventually } from '../support/eventually';
import { afterTest } from '../support/test-hub';

const CURRENCY = Symbol('currency');

@Injectable()
class Mailer {
  readonly sent: string[] = [];
}

@Grain('customer')
class Customer {
  static constructed = 0;
  @Inject(Mailer) private readonly mailer!: Mailer;
  @Inject(GrainContext) private readonly ctx!: GrainContext;
  @InjectState(() => 0) private readonly letters!: GrainState<number>;
  @Optional() @Inject('absent') private readonly fallback: string = 'fallback';

  constructor(
    @Inject(CURRENCY) private readonly currency: string,
    @Inject(forwardRef(() => 'region')) private readonly region: string,
    @Optional() @Inject('absent') private readonly absent?: string,
  ) {
    Customer.constructed++;
  }

  @GrainMethod() write() {
    this.mailer.sent.push(this.ctx.key);
    this.letters.set(this.letters.value + 1);
    return [this.letters.value, this.currency, this.region, this.absent, this.fallback];
  }
}

const settings = [
  { provide: CURRENCY, useValue: 'KRW' },
  { provide: 'region', useFactory: async () => 'Seoul' },
];

@Module({ providers: [Mailer], exports: [Mailer] })
class MailModule {}

@Module({ imports: [MailModule], providers: [Customer, ...settings] })
class CustomerModule {}

async function startOverriding(override: (builder: TestingModuleBuilder) => TestingModuleBuilder) {
  const imports = [GranaryModule.forRoot({ database: 'sqlite::memory:' }), CustomerModule];
  const app = await override(Test.createTestingModule({ imports })).compile();
  afterTest(() => app.close());
  return (await app.init()).get(Grains);
}

describe('a grain', () => {
  it('gets what its own module can see, by constructor and by property, and is not made at boot', async () => {
    Customer.constructed = 0;
    const { app, grains } = await startEmbedded({
      imports: [CustomerModule],
      providers: [{ provide: CURRENCY, useValue: 'of another module' }],
    });
    expect(Customer.constructed).toBe(0);
    expect(await grains.get(Customer, 'a').write()).toEqual([1, 'KRW', 'Seoul', undefined, 'fallback']);
    expect((await grains.get(Customer, 'b').write())[0]).toBe(1);
    expect(app.get(Mailer).sent).toEqual(['a', 'b']);
    expect(Customer.constructed).toBe(2);
  });

  it('fails the boot if it needs what its module cannot see', async () => {
    @Module({ providers: [Customer, ...settings] })
    class Blind {}
    await expect(startEmbedded({ imports: [Blind, MailModule] })).rejects.toThrow(/Customer.*mailer/s);
  });

  it('gets a provider that a test has overridden', async () => {
    const fake = { sent: [] };
    const grains = await startOverriding((builder) => builder.overrideProvider(Mailer).useValue(fake));
    await grains.get(Customer, 'a').write();
    expect(fake.sent).toEqual(['a']);
  });

  it('can itself be overridden by a class of the same name', async () => {
    @Grain('customer')
    class Fake {
      @GrainMethod() write() {
        return ['fake'];
      }
    }
    const grains = await startOverriding((builder) => builder.overrideProvider(Customer).useClass(Fake));
    expect(await grains.get(Customer, 'a').write()).toEqual(['fake']);
  });

  it('can be called from onModuleInit, and through a reference that is a provider', async () => {
    @Injectable()
    class Seeder {
      result?: unknown[];

      constructor(@Inject('first') private readonly first: Customer) {}

      async onModuleInit() {
        this.result = await Promise.resolve(this.first.write());
      }
    }
    const first = { provide: 'first', useFactory: (grains: Grains) => grains.get(Customer, 'a'), inject: [Grains] };
    const { app } = await startEmbedded({ imports: [CustomerModule], providers: [Seeder, first] });
    expect(app.get(Seeder).result?.[0]).toBe(1);
  });

  it('that is injected as a class says how to call it', async () => {
    const direct = { provide: 'direct', useFactory: (customer: Customer) => customer, inject: [Customer] };
    const { app } = await startEmbedded([Customer, Mailer, ...settings, direct]);
    expect(() => app.get<Customer>('direct').write()).toThrow('call it through grains.get()');
  });
});

describe('a transient provider', () => {
  const made: WeakRef<object>[] = [];

  @Injectable({ scope: Scope.TRANSIENT })
  class Page {
    lines = 0;

    constructor() {
      made.push(new WeakRef(this));
    }
  }

  @Injectable({ scope: Scope.TRANSIENT })
  class Notebook {
    constructor(
      readonly page: Page,
      @Inject(INQUIRER) readonly owner: object,
    ) {}
  }

  @Grain('writer')
  class Writer {
    constructor(
      private readonly notebook: Notebook,
      private readonly ctx: GrainContext,
    ) {}

    @GrainMethod() write(isLast = false) {
      if (isLast) this.ctx.deactivateOnIdle();
      return `${this.notebook.owner.constructor.name} ${++this.notebook.page.lines}`;
    }
  }

  it('is made anew for each activation, at every level', async () => {
    const { grains } = await startEmbedded([Writer, Notebook, Page]);
    const lines = await Promise.all(['a', 'b', 'a', 'c'].map((key) => grains.get(Writer, key).write()));
    expect(lines).toEqual(['Writer 1', 'Writer 1', 'Writer 2', 'Writer 1']);
  });

  it('is made anew when it comes by property, through a module that another exports', async () => {
    @Module({ providers: [Page], exports: [Page] })
    class Paper {}
    @Module({ imports: [Paper], exports: [Paper] })
    class Stationery {}
    @Grain('scribbler')
    class Scribbler {
      @Inject(forwardRef(() => Page)) private readonly page!: Page;

      @GrainMethod() write() {
        return ++this.page.lines;
      }
    }
    const { grains } = await startEmbedded({ imports: [Stationery], providers: [Scribbler] });
    expect(await Promise.all(['a', 'b', 'a'].map((key) => grains.get(Scribbler, key).write()))).toEqual([1, 1, 2]);
  });

  it('leaves memory with its activation', async () => {
    setFlagsFromString('--expose-gc');
    const collectGarbage = runInNewContext('gc') as () => void;
    const { grains } = await startEmbedded([Writer, Notebook, Page]);
    made.length = 0;
    for (let n = 0; n < 20; n++) await grains.get(Writer, 'a').write(true);
    expect(made).toHaveLength(20);
    await eventually(() => {
      collectGarbage();
      expect(made.filter((page) => page.deref()).length).toBeLessThan(3);
    });
  });
});

describe('a request-scoped provider fails the boot, and is named,', () => {
  @Injectable({ scope: Scope.REQUEST })
  class Tenant {}

  @Injectable()
  class Repository {
    constructor(readonly tenant: Tenant) {}
  }

  it('two levels down', async () => {
    @Grain('report')
    class Report {
      constructor(readonly repository: Repository) {}
    }
    await expect(startEmbedded([Report, Repository, Tenant])).rejects.toThrow(
      'Report -> Repository -> Tenant: Tenant is request-scoped',
    );
  });

  it('behind a property or a guard', async () => {
    @Injectable()
    class Guard {
      constructor(@Inject(REQUEST) readonly request: unknown) {}
      canActivate = () => true;
    }
    @Grain('guarded')
    @UseGuards(Guard)
    class Guarded {}
    @Grain('report')
    class Report {
      @Inject(Repository) readonly repository!: Repository;
    }
    await expect(startEmbedded([Guarded])).rejects.toThrow('Guarded -> Guard');
    await expect(startEmbedded([Report, Repository, Tenant])).rejects.toThrow('Report -> Repository -> Tenant');
  });
});

describe('the boot fails', () => {
  it('for two classes of one name', async () => {
    @Grain('twin')
    class One {}
    @Grain('TWIN')
    class Two {}
    await expect(startEmbedded([One, Two])).rejects.toThrow('One and Two are both named "twin".');
  });

  it('for a grain that @Injectable() has made a singleton', async () => {
    @Injectable()
    @Grain('single')
    class Single {}
    await expect(startEmbedded([Single])).rejects.toThrow('Remove @Injectable()');
  });
});
