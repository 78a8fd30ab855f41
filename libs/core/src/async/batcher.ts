import { Deferred } from './deferred';
import { soon } from './soon';

/**
 * Runs one batch at a time, and a batch is whatever gathered during the last one. So a batch always begins
 * after each of its items was added, and items keep their order.
 */
export class Batcher<Item, Result> {
  private readonly waiting: { items: Item[]; weight: number; done: Deferred<Result> }[] = [];
  private running = false;

  constructor(
    private readonly run: (items: Item[]) => Promise<Result>,
    private readonly maxWeight = Infinity,
  ) {}

  get hasBacklog(): boolean {
    return this.waiting.length > 1;
  }

  /** Gives the result of the whole batch that the item went into. */
  add(item: Item, weight = 1): Promise<Result> {
    let batch = this.waiting.at(-1);
    if (!batch || batch.weight >= this.maxWeight) {
      this.waiting.push((batch = { items: [], weight: 0, done: new Deferred() }));
    }
    batch.items.push(item);
    batch.weight += weight;
    if (!this.running) {
      this.running = true;
      soon(() => void this.runAll());
    }
    return batch.done.promise;
  }

  private async runAll(): Promise<void> {
    for (let batch; (batch = this.waiting.shift());) {
      await this.run(batch.items).then(batch.done.resolve, batch.done.reject);
    }
    this.running = false;
  }
}
