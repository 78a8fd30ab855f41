import type { z } from 'zod';
import { GranaryError, type GranaryErrorCode } from './errors';

/** Parses users' options, and names each faulty one in the error. */
export function checked<T>(schema: z.ZodType<T>, input: unknown, code: GranaryErrorCode, what: string): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join('.')}: ${message}` : message,
  );
  throw new GranaryError(code, `Invalid ${what}. ${faults.join('; ')}`);
}
