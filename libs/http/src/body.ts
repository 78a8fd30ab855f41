import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { GranaryError, messageOf, quote, type ValueCodec } from '@granary/core';
import { parseJson } from '@granary/transport';
import getRawBody from 'raw-body';

/** What a route makes of a body whose content type is neither JSON nor bytes. */
export type OtherTypes = 'json' | 'text' | 'refuse';

const JSON_TYPE = /^application\/(.+\+)?json$/;

/** An empty body is `undefined`. */
export async function readValue(request: IncomingMessage, others: OtherTypes, values: ValueCodec): Promise<unknown> {
  const bytes = await readBytes(request, values.limits.maxValueBytes);
  const type = request.headers['content-type']?.split(';')[0]!.trim().toLowerCase() ?? '';
  if (type === 'application/octet-stream') return bytes;
  if (bytes.length === 0) return undefined;
  if (others === 'json' || JSON_TYPE.test(type)) return values.revive(parseJson(bytes), () => 'the body');
  if (others === 'refuse') throw invalid(`Send the body as application/json, not as ${quote(type)}.`);
  if (!isUtf8(bytes)) throw invalid('The body is not UTF-8. Send bytes as application/octet-stream.');
  return bytes.toString();
}

async function readBytes(request: IncomingMessage, maxValueBytes: number): Promise<Buffer> {
  // Room for the largest Buffer in base64. The codec then holds the value to the limit itself.
  const limit = Math.ceil((maxValueBytes * 4) / 3) + 1024;
  try {
    return await getRawBody(request, { limit, length: request.headers['content-length'] });
  } catch (error) {
    if ((error as getRawBody.RawBodyError).status !== 413) throw invalid(`The body is cut short: ${messageOf(error)}.`);
    throw new GranaryError(
      'GRANARY_VALUE_TOO_LARGE',
      `The body is over ${limit} bytes, and limits.maxValueBytes allows a value ${maxValueBytes}.`,
    );
  }
}

function invalid(message: string): GranaryError {
  return new GranaryError('GRANARY_INVALID_VALUE', message);
}
