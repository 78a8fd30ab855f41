import { eventually, Gate } from './eventually';
import { afterTest } from './test-hub';

/** Lets a test see how far its grains have got, and hold them there. */
export class Script {
  readonly events: string[] = [];
  private readonly gates = new Map<string, Gate>();

  /** Notes the step, and waits there if the test holds it. */
  async step(name: string): Promise<void> {
    this.events.push(name);
    await this.gates.get(name)?.pass();
  }

  /** Call it after starting the apps: the gate opens before they close, at the latest. */
  hold(name: string): Gate {
    const gate = new Gate();
    this.gates.set(name, gate);
    afterTest(gate.open);
    return gate;
  }

  count(name: string): number {
    return this.events.filter((event) => event === name).length;
  }

  seen(name: string, times = 1): Promise<void> {
    return eventually(() => expect(this.count(name)).toBeGreaterThanOrEqual(times));
  }

  reset(): void {
    this.gates.clear();
    this.events.length = 0;
  }
}

/** One for the test file, blank at the start of each test. */
export function useScript(): Script {
  const script = new Script();
  beforeEach(() => script.reset());
  return script;
}

/** Gives the error that the work fails with. It may be awaited long after. */
export function failureOf(work: Promise<unknown>): Promise<Error & { code?: string; status?: number }> {
  return work.then(
    (result) => Promise.reject(new Error(`Expected a failure, but got ${String(result).slice(0, 100)}.`)),
    (error: Error) => error,
  );
}
