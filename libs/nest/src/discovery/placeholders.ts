import { GranaryError } from '@granary/core';
import { GrainContext, PROBED_NAMES } from '@granary/grains';
import type { ValueProvider } from '@nestjs/common';
import { GRAIN_STATE } from '../decorators';

/** Nest resolves these where an activation will get its own. Anything else that injects one learns so on first use. */
function placeholder(name: string): object {
  return new Proxy(
    {},
    {
      get(target, property): unknown {
        if (typeof property === 'symbol' || property in target || PROBED_NAMES.has(property))
          return Reflect.get(target, property);
        throw new GranaryError(
          'GRANARY_NOT_ALLOWED',
          `Only a grain that Granary has activated has a ${name}. Do not inject a grain's class: call it through grains.get().`,
        );
      },
    },
  );
}

export const CONTEXT_PLACEHOLDER = placeholder('GrainContext');
export const STATE_PLACEHOLDER = placeholder('GrainState');

export const PLACEHOLDER_PROVIDERS: ValueProvider[] = [
  { provide: GrainContext, useValue: CONTEXT_PLACEHOLDER },
  { provide: GRAIN_STATE, useValue: STATE_PLACEHOLDER },
];
