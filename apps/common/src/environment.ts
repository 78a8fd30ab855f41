import { z } from 'zod';

/** GranaryModule checks the values. Each app says which of them it can do without. */
export const hubVariables = z.object({
  GRANARY_HUB: z.string().default('shop'),
  GRANARY_NATS: z.string('must be set, such as to nats://127.0.0.1:4222'),
  GRANARY_DATABASE: z.string('must be set, such as to mysql://user:password@127.0.0.1/shop'),
});

/** An empty variable counts as unset. */
export function readEnvironment<T>(schema: z.ZodType<T>): T {
  const { data, error } = schema.safeParse(
    Object.fromEntries(Object.entries(process.env).filter(([, value]) => value)),
  );
  if (error) throw new Error(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('\n'));
  return data;
}
