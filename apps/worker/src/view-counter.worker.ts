import { randomUUID } from 'node:crypto';
import { VIEW_TOTAL_KEY, type ViewTotalApi } from '@shop/common';
import { GrainContext, GrainMethod, type OnActivate, type OnDeactivate, StatelessWorker } from 'nestjs-granary';

/**
 * Counts in memory, once per process, so that the one total gets a write every few seconds and not one per view.
 * A crash loses the views since the last flush. It is reentrant, so that counting goes on while a flush waits.
 */
@StatelessWorker('view-counter', { maxLocalWorkers: 1, reentrant: true })
export class ViewCounter implements OnActivate, OnDeactivate {
  private views = 0;
  /** A flush that failed may have been stored all the same, so it is repeated under the same id. */
  private unconfirmed?: { id: string; views: number };

  constructor(private readonly ctx: GrainContext) {}

  onActivate(): void {
    this.ctx.registerTimer(() => this.flush(), { period: '2s' });
  }

  onDeactivate(): Promise<void> {
    return this.flush();
  }

  @GrainMethod()
  count(): void {
    this.views++;
  }

  private async flush(): Promise<void> {
    await this.sendUnconfirmed();
    if (this.views === 0) return;
    this.unconfirmed = { id: randomUUID(), views: this.views };
    this.views = 0;
    await this.sendUnconfirmed();
  }

  private async sendUnconfirmed(): Promise<void> {
    if (!this.unconfirmed) return;
    const { id, views } = this.unconfirmed;
    await this.ctx.grains.signal<ViewTotalApi>('view-total', VIEW_TOTAL_KEY, { id }).add(views);
    this.unconfirmed = undefined;
  }
}
