import { GranaryError, ignore, inBlankContext } from '@granary/core';
import { Inject, Injectable, type OnApplicationBootstrap, type OnApplicationShutdown, Optional } from '@nestjs/common';
import { ApplicationConfig, DiscoveryService } from '@nestjs/core';
import { discoverActivities } from './discovery/discover-activities';
import { discoverGrains } from './discovery/discover-grains';
import { discoverOrchestrators } from './discovery/discover-orchestrators';
import { MODULE_OPTIONS_TOKEN } from './granary.module-definition';
import { type GranaryOptions, type Settings, toSettings } from './options';
import { Runtime } from './runtime';

/** Ties the runtime to the life of the Nest app. */
@Injectable()
export class GranaryLifecycle implements OnApplicationBootstrap, OnApplicationShutdown {
  /** Set once it has started. */
  runtime?: Runtime;
  isStopping = false;
  private readonly settings: Settings;
  private starting?: Promise<Runtime>;
  private draining?: Promise<void>;
  private closing?: Promise<void>;

  constructor(
    @Optional() @Inject(MODULE_OPTIONS_TOKEN) options: GranaryOptions | undefined,
    private readonly discovery: DiscoveryService,
    private readonly config: ApplicationConfig,
  ) {
    this.settings = toSettings(options);
  }

  /** The first use starts it, so that a call from `onModuleInit` does not wait for a boot that waits for it. */
  started(): Promise<Runtime> {
    return (this.starting ??= inBlankContext(() => this.start()));
  }

  async onApplicationBootstrap(): Promise<void> {
    await this.started();
  }

  drain(): Promise<void> {
    this.isStopping = true;
    return (this.draining ??= this.ifStarted((runtime) => runtime.drain()));
  }

  onApplicationShutdown(): Promise<void> {
    return (this.closing ??= this.ifStarted((runtime) => runtime.close()));
  }

  private async ifStarted(step: (runtime: Runtime) => Promise<void>): Promise<void> {
    await this.starting?.then(step, ignore);
  }

  private async start(): Promise<Runtime> {
    if (this.closing) throw new GranaryError('GRANARY_UNAVAILABLE', 'Granary has stopped.');
    const providers = this.discovery.getProviders();
    if (providers.filter(({ metatype }) => metatype === GranaryLifecycle).length > 1) {
      throw new GranaryError('GRANARY_INVALID_SETUP', 'Import GranaryModule.forRoot() once. It is global.');
    }
    const globals = this.settings.globalEnhancers ? this.config : undefined;
    const definitions = {
      grains: await discoverGrains(providers, globals),
      orchestrators: await discoverOrchestrators(providers),
      activities: await discoverActivities([...providers, ...this.discovery.getControllers()], globals),
    };
    return (this.runtime = await Runtime.start(this.settings, definitions));
  }
}
