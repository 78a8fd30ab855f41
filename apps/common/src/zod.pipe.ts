import { BadRequestException, type PipeTransform } from '@nestjs/common';
import { z } from 'zod';

/** Serves controllers and grain methods alike. A grain needs its own checks, since any NATS client can call it. */
export class ZodPipe<T> implements PipeTransform<unknown, T> {
  constructor(private readonly schema: z.ZodType<T>) {}

  transform(value: unknown): T {
    const { data, error } = this.schema.safeParse(value);
    if (error) throw new BadRequestException(z.prettifyError(error).slice(0, 1000));
    return data;
  }
}
