import { GranaryError } from '@granary/core';
import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import { type PlatformResponse, rawResponseOf, sendThrough } from './platform';

/** Answers with the error's status, and with its code, which tells a client whether its request may have taken effect. */
@Catch(GranaryError)
export class GranaryErrorFilter implements ExceptionFilter {
  catch(error: GranaryError, host: ArgumentsHost): void {
    if (host.getType() !== 'http') throw error;
    const { status, code, message } = error;
    const response = host.switchToHttp().getResponse<PlatformResponse>();
    const raw = rawResponseOf(response);
    const body = JSON.stringify({ statusCode: status, code, message });
    // Too late for a status: a cut connection at least does not pass for a whole reply.
    if (raw.headersSent) raw.destroy();
    else sendThrough(response, { status, body });
  }
}
