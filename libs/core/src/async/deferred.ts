/** Takes the outcome of some work. On a hot path it stands where a promise would. */
export interface Receiver<T = unknown> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

export class Deferred<T = void> implements Receiver<T> {
  resolve!: (value: T | PromiseLike<T>) => void;
  reject!: (error: unknown) => void;
  readonly promise = new Promise<T>((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });
}

export function forward<T>(work: PromiseLike<T>, receiver: Receiver<T>): void {
  work.then(
    (value) => receiver.resolve(value),
    (error: unknown) => receiver.reject(error),
  );
}

export function ignore(): void {}

export function isPromiseLike(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === 'function';
}

/** Waits for the work, but no longer than the timeout. Tells whether it has settled. */
export async function settlesWithin(work: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  const settled = new Deferred<boolean>();
  const timer = setTimeout(settled.resolve, Math.max(timeoutMs, 0), false);
  const finish = (): void => settled.resolve(true);
  work.then(finish, finish);
  return settled.promise.finally(() => clearTimeout(timer));
}

export function rejection(error: unknown): Promise<never> {
  // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- users' code may throw anything.
  return Promise.reject(error);
}
