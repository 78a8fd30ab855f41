import { Injectable } from '@nestjs/common';
import {
  Activity,
  Grain,
  GrainMethod,
  type GrainState,
  InjectState,
  type OrchestrationContext,
  Orchestrator,
} from 'nestjs-granary';

/** The inputs for which `steps.fragile` fails. */
export const broken = new Set<unknown>();

@Injectable()
class Steps {
  @Activity('steps.fragile')
  fragile(input: string): string {
    if (broken.has(input)) throw new Error('It broke.');
    return 'mended';
  }
}

@Orchestrator('echo')
class Echo {
  *run(ctx: OrchestrationContext, input: unknown) {
    yield ctx.createTimer(0);
    return input;
  }
}

@Orchestrator('approval')
class Approval {
  *run(ctx: OrchestrationContext) {
    ctx.setCustomStatus('waiting');
    return yield* ctx.waitForExternalEvent('answer');
  }
}

@Orchestrator('fragile')
class Fragile {
  *run(ctx: OrchestrationContext, input: string) {
    return yield* ctx.activities(Steps).fragile(input);
  }
}

@Grain('box')
class Box {
  constructor(@InjectState(() => ({})) private readonly state: GrainState<{ content?: unknown }>) {}

  @GrainMethod()
  put(content: unknown): void {
    this.state.update((state) => void (state.content = content));
  }
}

export const PROVIDERS = [Steps, Echo, Approval, Fragile, Box];
