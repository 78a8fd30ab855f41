import { Param } from '@nestjs/common';
import { identifier, ZodPipe } from '@shop/common';

/** A part of the path that becomes a grain's key. */
export const IdParam = (name: string): ParameterDecorator => Param(name, new ZodPipe(identifier));
