import { type GrainId, pacer, type TypeStatistics } from '@granary/core';
import { Activation } from '../activation/activation';
import type { Home } from '../activation/home';
import { cycleError, excludes, type Turn } from '../activation/turn';
import { TurnQueue } from '../activation/turn-queue';
import type { GrainRuntime } from '../grain-runtime';
import type { GrainType } from '../grain-type';

/** The activations of one stateless worker and key in this process. Work goes to the front, so the tail goes idle. */
export class Pool implements Home, GrainId {
  readonly activations: Activation[] = [];
  /** Until then, the other processes are taken to be as full as this one. */
  othersFullUntil = 0;
  readonly statistics: TypeStatistics;
  private readonly queue: TurnQueue;
  private isFeeding = false;
  private isPaused = false;
  private nextShared = 0;

  constructor(
    readonly runtime: GrainRuntime,
    readonly definition: GrainType,
    readonly key: string,
    private readonly onEmpty: () => void,
  ) {
    this.statistics = runtime.hub.statistics.ofType(definition.name);
    this.queue = new TurnQueue(this.statistics);
  }

  get type(): string {
    return this.definition.name;
  }

  get hasRoom(): boolean {
    return !this.queue.first && (this.canGrow || this.firstIdle() !== undefined);
  }

  /** All that it has accepted and not finished. */
  get turns(): Turn[] {
    return [
      ...this.activations.flatMap(({ mailbox }) => [...mailbox.running, ...mailbox.waiting]),
      ...this.queue.waiting,
    ];
  }

  submit(turn: Turn): void {
    if (this.queue.first || !this.place(turn)) this.shareOrQueue(turn);
  }

  private shareOrQueue(turn: Turn): void {
    const sharer = turn.mode !== 'interleave' && this.queue.first ? undefined : this.sharerFor(turn);
    if (sharer) sharer.submit(turn);
    else if (this.isWaitingFor(turn)) turn.fail(cycleError(turn, this));
    else this.queue.add(turn, this, this.runtime.hub.settings.limits);
  }

  objectionTo(): undefined {
    return undefined;
  }

  onTurnEnded(): void {
    // A worker that finishes at once comes back here.
    if (!this.isFeeding && this.queue.first) this.feed();
  }

  private feed(): void {
    this.isFeeding = true;
    for (let turn; (turn = this.queue.first);) {
      if (this.activations.length > 0 && this.pauseIfDue()) break;
      const taker = this.idleOrNew(turn) ?? this.sharerFor(turn);
      if (!taker) break;
      this.queue.shift();
      taker.submit(turn);
    }
    this.isFeeding = false;
  }

  onGone(activation: Activation, stillWaiting: Turn[]): void {
    this.activations.splice(this.activations.indexOf(activation), 1);
    for (const turn of stillWaiting) if (!turn.isAbandoned && !this.place(turn)) this.submit(turn);
    this.onTurnEnded();
    if (this.activations.length === 0) this.onEmpty();
  }

  /** Takes back the calls that have not started and that came from other processes. */
  declineOthersCalls(): void {
    for (const turn of this.queue.takeAll()) {
      if (turn.isOwn) this.queue.push(turn);
      else turn.decline('the worker that it reached is stopping');
    }
  }

  private pauseIfDue(): boolean {
    if (this.isPaused || !pacer.isSliceOver) return this.isPaused;
    pacer.defer(() => {
      this.isPaused = false;
      this.onTurnEnded();
    });
    return (this.isPaused = true);
  }

  private get canGrow(): boolean {
    return this.activations.length < this.definition.maxLocalWorkers;
  }

  private firstIdle(): Activation | undefined {
    for (const activation of this.activations) if (activation.isIdle) return activation;
    return undefined;
  }

  private place(turn: Turn): boolean {
    const activation = this.idleOrNew(turn);
    activation?.submit(turn);
    return activation !== undefined;
  }

  private idleOrNew(turn: Turn): Activation | undefined {
    let activation = this.firstIdle();
    if (!activation && this.canGrow) {
      this.activations.push((activation = new Activation(this, this.key)));
      activation.activate(turn);
    }
    return activation;
  }

  /** A busy activation that the turn may overlap with. They take turns. */
  private sharerFor(turn: Turn): Activation | undefined {
    const willing = this.activations.filter(
      ({ mailbox }) => !mailbox.isHeld && (turn.mode === 'interleave' || mailbox.admit(turn) === 'start'),
    );
    return willing[this.nextShared++ % willing.length];
  }

  /** Every activation is held by a turn that waits for this one. */
  private isWaitingFor(turn: Turn): boolean {
    return this.activations.every(({ mailbox }) =>
      mailbox.callersOf(turn).some(({ mode }) => excludes(mode, turn.mode)),
    );
  }
}
