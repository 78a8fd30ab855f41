import { Module } from '@nestjs/common';
import { Account } from './account.grain';
import { AccountsController } from './accounts.controller';

@Module({ controllers: [AccountsController], providers: [Account] })
export class AccountsModule {}
