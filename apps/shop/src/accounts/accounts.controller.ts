import { Body, Controller, Get, Post } from '@nestjs/common';
import { cents, ZodPipe } from '@shop/common';
import { type DeepReadonly, Grains } from 'nestjs-granary';
import { z } from 'zod';
import { IdParam } from '../id-param.decorator';
import { Account, type AccountState } from './account.grain';

const amountBody = z.strictObject({ amountCents: cents });
type AmountBody = z.infer<typeof amountBody>;

interface Balance {
  balanceCents: number;
}

@Controller('accounts/:id')
export class AccountsController {
  constructor(private readonly grains: Grains) {}

  @Get()
  summary(@IdParam('id') id: string): Promise<DeepReadonly<AccountState>> {
    return this.grains.get(Account, id).summary();
  }

  @Post('deposits')
  async deposit(@IdParam('id') id: string, @Body(new ZodPipe(amountBody)) body: AmountBody): Promise<Balance> {
    return { balanceCents: await this.grains.get(Account, id).deposit(body.amountCents) };
  }

  @Post('withdrawals')
  async withdraw(@IdParam('id') id: string, @Body(new ZodPipe(amountBody)) body: AmountBody): Promise<Balance> {
    return { balanceCents: await this.grains.get(Account, id).withdraw(body.amountCents) };
  }
}
