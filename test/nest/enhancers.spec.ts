import {
  type CallHandler,
  type CanActivate,
  type ExecutionContext,
  Inject,
  Injectable,
  type NestInterceptor,
  ParseIntPipe,
  type PipeTransform,
  Scope,
  UseGuards,
  UseInterceptors,
  UsePipes,
} from '@nestjs/common';
import { APP_GUARD, APP_INTERCEPTOR, APP_PIPE, Reflector } from '@nestjs/core';
import { Grain, type GrainContext, GrainMethod, type GrainState, InjectState, StatelessWorker } from 'nestjs-granary';
import { map, of, tap } from 'rxjs';
import { startEmbedded } from '../support/embedded';
import { failureOf, useScript } from '../support/script';
import { TestHub } from '../support/test-hub';

const script = useScript();
const note = (event: string) => script.events.push(event);

const guard = (name: string): CanActivate => ({ canActivate: () => of(note(`${name} guard`) > 0) });
const pipe = (name: string): PipeTransform => ({ transform: (value) => (note(`${name} pipe ${value}`), value) });
const interceptor = (name: string): NestInterceptor => ({
  intercept: (_, next) => (note(`${name} in`), next.handle().pipe(tap(() => note(`${name} out`)))),
});

const Role = Reflector.createDecorator<string>();

@Injectable()
class RoleGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    @Inject('roles') private readonly roles: Record<string, string>,
  ) {}

  async canActivate(context: ExecutionContext) {
    const rpc = context.switchToRpc();
    note(`${context.getType()} ${context.getClass().name} ${rpc.getContext<GrainContext>().key}`);
    return this.roles[rpc.getData<string>()] === this.reflector.get(Role, context.getHandler());
  }
}

@Injectable()
class AtMostTen implements NestInterceptor<number> {
  intercept(_: ExecutionContext, next: CallHandler<number>) {
    const check = (total: number) => {
      if (total > 10) throw new RangeError('too much');
      return `total ${total}`;
    };
    return next.handle().pipe(map(check));
  }
}

@Grain('vault')
class Vault {
  constructor(@InjectState(() => 0) protected readonly total: GrainState<number>) {}

  @GrainMethod() @Role('admin') @UseGuards(RoleGuard) open(user: string) {
    note(`opened by ${user}`);
  }

  @GrainMethod() @UsePipes(ParseIntPipe) sum(a: unknown, b: unknown) {
    return (a as number) + (b as number);
  }

  @GrainMethod() @UseInterceptors(AtMostTen) add(amount: number) {
    this.total.set(this.total.value + amount);
    return this.total.value;
  }

  @GrainMethod() @UseInterceptors({ intercept: () => of('cached') }) cached() {
    note('ran');
  }
}

@StatelessWorker('layered')
@UseGuards(guard('class'))
@UsePipes(pipe('class'))
@UseInterceptors(interceptor('class'))
class Layered {
  @GrainMethod()
  @UseGuards(guard('method'))
  @UsePipes(pipe('method'))
  @UseInterceptors(interceptor('method'))
  run(_value: number) {
    note('run');
  }
}

const roles = { provide: 'roles', useValue: { kim: 'admin', lee: 'guest' } };
const globals = [
  { provide: APP_GUARD, useValue: guard('global') },
  { provide: APP_PIPE, useValue: pipe('global') },
  { provide: APP_INTERCEPTOR, useValue: interceptor('global') },
];
const inOrder = [
  ...['global guard', 'class guard', 'method guard', 'global in', 'class in', 'method in'],
  ...['global pipe 1', 'class pipe 1', 'method pipe 1', 'run', 'method out', 'class out', 'global out'],
];
const startVault = async () => (await startEmbedded([Vault, roles])).grains.get(Vault, 'a');

describe('a guard', () => {
  it('is injected, sees the call, and decides for local and remote callers', async () => {
    const hub = await TestHub.create();
    for (const { grains } of [await hub.silo([Vault, roles]), await hub.client()]) {
      script.reset();
      await grains.get(Vault, 'a').open('kim');
      expect(await failureOf(grains.get(Vault, 'b').open('lee'))).toMatchObject({
        code: 'GRANARY_FORBIDDEN',
        status: 403,
        message: 'RoleGuard refused the call of Vault.open.',
      });
      expect(script.events).toEqual(['granary Vault a', 'opened by kim', 'granary Vault b']);
    }
  });

  it('decides for signals too', async () => {
    const { grains } = await startEmbedded([Vault, roles]);
    await grains.signal(Vault, 'a').open('lee');
    await grains.signal(Vault, 'a').open('kim');
    await script.seen('opened by kim');
    expect(script.events).not.toContain('opened by lee');
  });

  it('is inherited with its method, and an override that lacks it cannot be called', async () => {
    @Grain('heir')
    class Heir extends Vault {}
    @Grain('rebel')
    class Rebel extends Vault {
      override open() {}
    }
    const { grains } = await startEmbedded([Heir, Rebel, roles]);
    expect(await failureOf(grains.get(Heir, 'a').open('lee'))).toMatchObject({ code: 'GRANARY_FORBIDDEN' });
    expect(await failureOf(grains.get(Rebel, 'a').open())).toMatchObject({ code: 'GRANARY_UNKNOWN_METHOD' });
    expect(await grains.get(Rebel, 'a').add(1)).toBe('total 1');
  });
});

it('a pipe sees every argument, even a missing one', async () => {
  const vault = await startVault();
  expect(await vault.sum('1', '2')).toBe(3);
  expect(await failureOf(vault.sum('1', 'two'))).toMatchObject({ name: 'BadRequestException', status: 400 });
  expect(await failureOf((vault.sum as (a: string) => Promise<number>)('1'))).toMatchObject({ status: 400 });
});

describe('an interceptor', () => {
  it('is part of the turn: it maps the result, and its throw undoes the method', async () => {
    const vault = await startVault();
    expect(await vault.add(4)).toBe('total 4');
    await expect(vault.add(7)).rejects.toThrow('too much');
    expect(await vault.add(1)).toBe('total 5');
  });

  it('may answer in place of the method', async () => {
    expect(await (await startVault()).cached()).toBe('cached');
    expect(script.events).toEqual([]);
  });
});

describe('global guards, pipes and interceptors', () => {
  it('do not apply by default', async () => {
    await (await startEmbedded([Layered, ...globals])).grains.get(Layered).run(1);
    expect(script.events).toEqual(inOrder.filter((event) => !event.startsWith('global')));
  });

  it("apply on request, in Nest's order", async () => {
    await (await startEmbedded([Layered, ...globals], { globalEnhancers: true })).grains.get(Layered).run(1);
    expect(script.events).toEqual(inOrder);
  });

  it('that are request-scoped fail the boot when asked for, and are never skipped', async () => {
    @Injectable({ scope: Scope.REQUEST })
    class PerRequest {
      canActivate = () => false;
    }
    const providers = [Layered, { provide: APP_GUARD, useClass: PerRequest }];
    await expect(startEmbedded(providers, { globalEnhancers: true })).rejects.toThrow('PerRequest');
  });
});
