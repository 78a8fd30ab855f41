import { Module } from '@nestjs/common';
import { Cart } from './cart.grain';
import { CartsController } from './carts.controller';

@Module({ controllers: [CartsController], providers: [Cart] })
export class CartsModule {}
