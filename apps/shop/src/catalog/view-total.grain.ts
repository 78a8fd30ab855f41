import { UsePipes } from '@nestjs/common';
import { type ViewTotalApi, ZodPipe } from '@shop/common';
import { Grain, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';
import { z } from 'zod';

/** The sum of what every process's `ViewCounter` has flushed. */
@Grain('view-total')
export class ViewTotal implements ViewTotalApi {
  constructor(@InjectState(() => 0) private readonly views: GrainState<number>) {}

  @GrainMethod({ readOnly: true })
  total(): number {
    return this.views.value;
  }

  @GrainMethod()
  @UsePipes(new ZodPipe(z.int32().positive()))
  add(views: number): void {
    this.views.set(this.views.value + views);
  }
}
