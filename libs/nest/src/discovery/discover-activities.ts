import { groupBy } from '@granary/core';
import { ACTIVITY_LABEL, type ActivityDefinition } from '@granary/durable';
import type { ApplicationConfig } from '@nestjs/core';
import type { ActivityLabel } from '../durable.decorators';
import { refuseRequestScope } from './dependencies';
import { enhance } from './enhancers';
import { invalidSetup, markedMethods, type Provider } from './provider';

type Methods = Record<string, (...args: unknown[]) => unknown>;

interface Found {
  readonly provider: Provider;
  readonly method: string;
  readonly label: ActivityLabel;
  readonly place: string;
}

export function discoverActivities(
  providers: Provider[],
  globals: ApplicationConfig | undefined,
): Promise<ActivityDefinition[]> {
  const found = providers.filter(({ isAlias }) => !isAlias).flatMap(activitiesOf);
  return Promise.all(
    [...groupBy(found, ({ label }) => label.name)].map(([name, namesakes]) => {
      const places = [...new Set(namesakes.map(({ place }) => place))];
      if (places.length > 1) throw invalidSetup(`${places.join(' and ')} are both the activity "${name}".`);
      return describe(namesakes[0]!, globals);
    }),
  );
}

/** A value or a stand-in that is provided for a class serves that class's activities. */
function activitiesOf(provider: Provider): Found[] {
  const { metatype, token } = provider;
  const instance: unknown = provider.instance;
  const prototypes = [
    typeof instance === 'object' && instance !== null && (Object.getPrototypeOf(instance) as unknown),
    ...[metatype, token].map((type) => typeof type === 'function' && (type.prototype as unknown)),
  ];
  for (const prototype of prototypes.filter(Boolean) as object[]) {
    const marked = markedMethods<ActivityLabel>(prototype, ACTIVITY_LABEL);
    const owner = prototype.constructor?.name;
    if (marked.length > 0)
      return marked.map(([method, label]) => ({ provider, method, label, place: `${owner}.${method}` }));
  }
  return [];
}

async function describe(
  { provider, method, label, place }: Found,
  globals: ApplicationConfig | undefined,
): Promise<ActivityDefinition> {
  refuseRequestScope(provider, [String(provider.name)]);
  if (provider.isTransient)
    throw invalidSetup(
      `The activity ${place} must be on a provider of the default scope, and not on a grain or an orchestrator.`,
    );
  const instance = provider.instance as Methods;
  if (typeof instance[method] !== 'function') {
    // A test's stand-in needs only the methods that the test uses.
    const error = invalidSetup(`What is provided in place of ${place} has no method "${method}".`);
    return { ...label, retry: undefined, invoke: () => Promise.reject(error) };
  }
  const isOfClass = method in (Object.getPrototypeOf(instance) ?? {});
  const enhanced = isOfClass ? await enhance(provider, method, globals, true) : undefined;
  return {
    ...label,
    invoke: (input, context) => (enhanced ? enhanced(instance, [input, context]) : instance[method]!(input, context)),
  };
}
