import { ConflictException, UsePipes } from '@nestjs/common';
import { cents, ZodPipe } from '@shop/common';
import {
  type DeepReadonly,
  Grain,
  GrainContext,
  GrainMethod,
  type GrainState,
  InjectState,
  type Remindable,
  type TickStatus,
} from 'nestjs-granary';
import { ShopSettings } from '../settings';

const MAX_BALANCE_CENTS = 1_000_000_000_000;
const KEPT_STATEMENTS = 12;

export interface Statement {
  closedAt: Date;
  openingCents: number;
  closingCents: number;
}

export interface AccountState {
  balanceCents: number;
  /** The newest first. */
  statements: Statement[];
}

/** A customer's store credit. Calls run one at a time, so nothing comes between a check and its change. */
@Grain('account')
export class Account implements Remindable {
  constructor(
    @InjectState((): AccountState => ({ balanceCents: 0, statements: [] }))
    private readonly state: GrainState<AccountState>,
    private readonly ctx: GrainContext,
    private readonly settings: ShopSettings,
  ) {}

  @GrainMethod({ readOnly: true })
  summary(): DeepReadonly<AccountState> {
    return this.state.value;
  }

  /** Gives the new balance. */
  @GrainMethod()
  @UsePipes(new ZodPipe(cents))
  async deposit(amountCents: number): Promise<number> {
    if (this.state.value.balanceCents + amountCents > MAX_BALANCE_CENTS) {
      throw new ConflictException(`An account holds at most ${MAX_BALANCE_CENTS} cents.`);
    }
    // It commits with the deposit. Registering the same cron again changes nothing.
    await this.ctx.registerOrUpdateReminder('statement', { cron: this.settings.statementCron });
    return this.add(amountCents);
  }

  /** Gives the new balance. */
  @GrainMethod()
  @UsePipes(new ZodPipe(cents))
  withdraw(amountCents: number): number {
    const { balanceCents } = this.state.value;
    if (amountCents > balanceCents) throw new ConflictException(`The balance is only ${balanceCents} cents.`);
    return this.add(-amountCents);
  }

  /** The commit that stores the statement also acknowledges the tick, so no month is closed twice. */
  receiveReminder(_name: string, { scheduledTime }: TickStatus): void {
    this.state.update((account) => {
      const openingCents = account.statements[0]?.closingCents ?? 0;
      const statement = { closedAt: scheduledTime, openingCents, closingCents: account.balanceCents };
      account.statements = [statement, ...account.statements].slice(0, KEPT_STATEMENTS);
    });
  }

  private add(amountCents: number): number {
    this.state.update((account) => {
      account.balanceCents += amountCents;
    });
    return this.state.value.balanceCents;
  }
}
