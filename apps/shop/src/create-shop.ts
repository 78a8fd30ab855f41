import type { INestApplication, NestApplicationOptions } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import type { ShopSettings } from './settings';
import { ShopModule } from './shop.module';

export async function createShop(settings: ShopSettings, options?: NestApplicationOptions): Promise<INestApplication> {
  const app = await NestFactory.create<NestExpressApplication>(ShopModule.forRoot(settings), options);
  return app.useBodyParser('raw', { type: 'application/gzip', limit: '1mb' });
}
