import { ConfigurableModuleBuilder } from '@nestjs/common';
import type { GranaryOptions } from './options';

export const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } = new ConfigurableModuleBuilder<GranaryOptions>({
  moduleName: 'Granary',
})
  .setClassMethodName('forRoot')
  .setExtras({}, (definition) => ({ ...definition, global: true }))
  .build();
