import { Injectable } from '@nestjs/common';
import {
  Activity,
  Grain,
  GrainContext,
  GrainMethod,
  type GrainState,
  InjectState,
  type OrchestrationContext,
  Orchestrator,
} from 'nestjs-granary';

export const OPENING_BALANCE = 1000;

/** The machine's time, which the skew of a silo's clock leaves alone. */
const trueNow = Date.now;

@Grain('list')
export class List {
  constructor(
    @InjectState((): string[] => []) private readonly state: GrainState<string[]>,
    private readonly ctx: GrainContext,
  ) {}

  /** Gives the new length. */
  @GrainMethod()
  append(item: string): number {
    this.state.update((items) => void items.push(item));
    return this.state.value.length;
  }

  @GrainMethod()
  async appendAndForward(item: string, key: string): Promise<void> {
    this.append(item);
    await this.ctx.grains.signal(List, key).append(item);
  }

  @GrainMethod({ readOnly: true })
  read(): readonly string[] {
    // What is in memory would hide what has gone wrong in the database.
    this.ctx.deactivateOnIdle();
    return this.state.value;
  }

  receiveReminder(): void {
    this.append(String(trueNow()));
  }
}

@Grain('account')
export class Account {
  constructor(@InjectState(() => OPENING_BALANCE) private readonly state: GrainState<number>) {}

  @GrainMethod()
  balance(): number {
    return this.state.value;
  }

  @GrainMethod()
  set(balance: number): void {
    this.state.set(balance);
  }
}

export interface Payment {
  from: string;
  to: string;
  amount: number;
}

/** It reads and then writes, so that only the lock keeps it right. */
@Orchestrator('transfer')
export class Transfer {
  *run(ctx: OrchestrationContext, { from, to, amount }: Payment) {
    const [payer, payee] = [ctx.entity(Account, from), ctx.entity(Account, to)];
    yield* ctx.lock(payer, payee);
    const [paid, received] = yield* ctx.Task.all([payer.balance(), payee.balance()]);
    yield* payer.set(paid - amount);
    yield* payee.set(received + amount);
  }
}

@Injectable()
export class Arithmetic {
  @Activity('double')
  async double(n: number): Promise<number> {
    await new Promise((resolve) => setTimeout(resolve, n % 50));
    return 2 * n;
  }
}

@Orchestrator('leaf')
export class Leaf {
  *run(ctx: OrchestrationContext, n: number) {
    yield* ctx.createTimer(n % 300);
    return yield* ctx.activities(Arithmetic).double(n);
  }
}

@Orchestrator('tree')
export class Tree {
  *run(ctx: OrchestrationContext, n: number) {
    const leaves = yield* ctx.Task.all([n, n + 1].map((input) => ctx.callSubOrchestrator(Leaf, input)));
    const word = yield* ctx.waitForExternalEvent<string>('word');
    return [...leaves, word, yield* ctx.activities(Arithmetic).double(n)];
  }
}

export const PROVIDERS = [List, Account, Transfer, Arithmetic, Leaf, Tree];
