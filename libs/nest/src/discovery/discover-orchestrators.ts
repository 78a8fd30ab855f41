import { isAsyncFunction, isGeneratorFunction } from 'node:util/types';
import {
  ORCHESTRATOR_LABEL,
  type OrchestratorDefinition,
  type OrchestratorLabel,
  typeOfOrchestrator,
} from '@granary/durable';
import { createInstanceFactory } from './instance-factory';
import { invalidSetup, oneForEachName, type Provider } from './provider';

export function discoverOrchestrators(providers: Provider[]): Promise<OrchestratorDefinition[]> {
  const marked = providers.filter((provider) => labelOf(provider));
  const nameOf = (provider: Provider): string => typeOfOrchestrator(labelOf(provider)!).replace(/@$/, '');
  return Promise.all(oneForEachName(marked, nameOf).map(describe));
}

function labelOf({ metatype }: Provider): Required<OrchestratorLabel> | undefined {
  return (metatype as { [ORCHESTRATOR_LABEL]?: Required<OrchestratorLabel> } | null | undefined)?.[ORCHESTRATOR_LABEL];
}

async function describe(provider: Provider): Promise<OrchestratorDefinition> {
  const type = provider.metatype!;
  const { run } = type.prototype as { run?: unknown };
  if (!isGeneratorFunction(run) || isAsyncFunction(run)) {
    throw invalidSetup(
      `${type.name}.run must be a synchronous generator, *run(ctx, input), so that it can wait only for what is recorded.`,
    );
  }
  return { ...labelOf(provider)!, create: (await createInstanceFactory(provider)) as OrchestratorDefinition['create'] };
}
