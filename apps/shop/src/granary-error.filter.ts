import { type ArgumentsHost, Catch, HttpException } from '@nestjs/common';
import { BaseExceptionFilter } from '@nestjs/core';
import { GranaryError } from 'nestjs-granary';

/** Passes on the code, from which a client can tell whether its request may have taken effect. */
@Catch(GranaryError)
export class GranaryErrorFilter extends BaseExceptionFilter {
  override catch({ status, code, message }: GranaryError, host: ArgumentsHost): void {
    super.catch(new HttpException({ statusCode: status, code, message }, status), host);
  }
}
