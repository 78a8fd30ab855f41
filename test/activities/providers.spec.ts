import {
  type CallHandler,
  type CanActivate,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
  ParseIntPipe,
  Scope,
  UseGuards,
  UseInterceptors,
  UsePipes,
} from '@nestjs/common';
import { type OverrideBy, Test, type TestingModuleBuilder } from '@nestjs/testing';
import { Activity, type ActivityContext, DurableClient, GranaryModule } from 'nestjs-granary';
import { map } from 'rxjs';
import { Call } from '../fixtures/calling';
import { startEmbedded } from '../support/embedded';
import { failureOf, useScript } from '../support/script';
import { afterTest } from '../support/test-hub';
import { call, causeOf } from './call';

const script = useScript();

@Injectable()
class NoThirteen implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const rpc = context.switchToRpc();
    script.events.push(`guard ${context.getType()} ${rpc.getContext<ActivityContext>().name}`);
    return rpc.getData() !== '13';
  }
}

@Injectable()
class Wrap implements NestInterceptor {
  intercept(_: ExecutionContext, next: CallHandler<unknown>) {
    script.events.push('interceptor');
    return next.handle().pipe(map((result) => ({ result })));
  }
}

@Injectable()
@UseGuards(NoThirteen)
class Payments {
  constructor() {
    this.refund = this.refund.bind(this);
  }

  @Activity('charge')
  @UseInterceptors(Wrap)
  @UsePipes(ParseIntPipe)
  charge(amount: number, { attempt }: ActivityContext): number[] {
    script.events.push('charge');
    return [amount, attempt];
  }

  @Activity('refund')
  refund(): string {
    return 'refunded';
  }
}

describe("an activity's provider", () => {
  it('has its guards, interceptors and pipes applied, in that order', async () => {
    const { client } = await startEmbedded([Call, Payments]);
    expect(await call(client, 'charge', '5')).toEqual({ result: [5, 1] });
    expect(await causeOf(call(client, 'charge', '13'))).toMatchObject({ code: 'GRANARY_FORBIDDEN' });
    expect(await causeOf(call(client, 'charge', 'five'))).toMatchObject({ name: 'BadRequestException' });
    const guard = 'guard granary charge';
    expect(script.events).toEqual([guard, 'interceptor', 'charge', guard, guard, 'interceptor']);
  });

  it('keeps the guards of a method that it has bound to itself', async () => {
    const { client } = await startEmbedded([Call, Payments]);
    expect(await call(client, 'refund')).toBe('refunded');
    expect(await causeOf(call(client, 'refund', '13'))).toMatchObject({ code: 'GRANARY_FORBIDDEN' });
  });

  it('can be spied on, behind its guards', async () => {
    const { client, app } = await startEmbedded([Call, Payments]);
    jest.spyOn(app.get(Payments), 'charge').mockReturnValue([0]);
    expect(await call(client, 'charge', '5')).toEqual({ result: [0] });
  });

  class Fake {
    charge(): string {
      return 'fake';
    }
  }

  it.each<[string, (override: OverrideBy) => TestingModuleBuilder]>([
    ['a value', (override) => override.useValue({ charge: () => 'fake' })],
    ['a class', (override) => override.useClass(Fake)],
    ['a factory', (override) => override.useFactory({ factory: () => new Fake() })],
  ])('can be overridden by %s that has only some of its methods', async (_, replace) => {
    const imports = [GranaryModule.forRoot({ database: 'sqlite::memory:' })];
    const builder = Test.createTestingModule({ imports, providers: [Call, Payments] });
    const app = await replace(builder.overrideProvider(Payments)).compile();
    app.useLogger(false);
    await app.init();
    afterTest(() => app.close());
    expect(await call(app.get(DurableClient), 'charge')).toBe('fake');
    expect((await causeOf(call(app.get(DurableClient), 'refund'))).message).toContain('has no method "refund"');
  });

  it('fails the boot if it depends on a request-scoped provider, and names that', async () => {
    @Injectable({ scope: Scope.REQUEST })
    class CurrentUser {}
    @Injectable()
    class Audit {
      constructor(readonly user: CurrentUser) {}
    }
    @Injectable()
    class Reports {
      constructor(readonly audit: Audit) {}
      @Activity('report')
      report(): void {}
    }
    const error = await failureOf(startEmbedded([Reports, Audit, CurrentUser]));
    expect(error.code).toBe('GRANARY_INVALID_SETUP');
    expect(error.message).toMatch(/Reports.*Audit.*CurrentUser/);
  });

  it('fails the boot if another has an activity of the same name', async () => {
    @Injectable()
    class Rival {
      @Activity('Charge')
      take(): void {}
    }
    await expect(startEmbedded([Payments, Rival])).rejects.toThrow('Payments.charge and Rival.take');
  });
});
