import { Deferred, type GrainId, ignore, messageOf, outcomeUnknown, pacer } from '@granary/core';
import type { GrainTimer } from '../api/grain-context';
import type { DeactivationReason } from '../api/lifecycle';
import type { GrainRuntime } from '../grain-runtime';
import type { GrainType } from '../grain-type';
import type { Home } from './home';
import { ActivateTurn, DeactivateTurn } from './lifecycle-turns';
import { Mailbox } from './mailbox';
import { refuse } from './permissions';
import { Transaction } from './transaction';
import { cycleError, type Turn } from './turn';
import { describeTurn, endTurn, runTurn } from './turn-runner';

/** One instance of a grain or a worker, from its first turn to its last. It decides when each turn starts. */
export class Activation implements GrainId {
  readonly mailbox: Mailbox;
  readonly transaction?: Transaction;
  instance?: object;
  hasActivated = false;
  timers?: Set<GrainTimer>;
  lastUsedAt = 0;
  /** The turn whose method is on the stack. After its first await, only the mailbox can tell. */
  entered?: Turn;
  private phase: 'live' | 'deactivating' | 'dropped' | 'gone' = 'live';
  private deactivationReason?: DeactivationReason;
  private isPumping = false;
  /** Its queue waits for the event loop to come round. */
  private isPaused = false;
  private gone?: Deferred;

  constructor(
    readonly home: Home,
    readonly key: string,
    /** An earlier activation of the grain may have been active until then. */
    vacantSince = 0,
  ) {
    home.statistics.activations++;
    this.mailbox = new Mailbox(home.statistics);
    this.transaction = home.partition && new Transaction(home.partition, this, vacantSince);
  }

  get type(): string {
    return this.home.definition.name;
  }

  get definition(): GrainType {
    return this.home.definition;
  }

  get runtime(): GrainRuntime {
    return this.home.runtime;
  }

  get isIdle(): boolean {
    return this.mailbox.isIdle && !this.mailbox.isHeld;
  }

  /** It may be busy, but only with what does not count as use. */
  get isUnused(): boolean {
    const { mailbox } = this;
    if (mailbox.isHeld) return false;
    const isUse = (turn: Turn): boolean => turn.countsAsUse;
    return mailbox.isIdle || !(mailbox.running.some(isUse) || mailbox.waiting.some(isUse));
  }

  get hasEnded(): boolean {
    return this.phase === 'dropped' || this.phase === 'gone';
  }

  /** The turn that the running code belongs to, where that can be known. */
  get currentTurn(): Turn | undefined {
    return this.entered ?? this.mailbox.only;
  }

  activate(cause: Turn): void {
    runTurn(this, new ActivateTurn(this, cause));
  }

  submit(turn: Turn): void {
    const objection = this.home.objectionTo(turn, false);
    if (objection) return turn.decline(objection);
    const verdict = this.mailbox.admit(turn);
    if (verdict === 'cycle') turn.fail(cycleError(turn, this));
    else if (verdict === 'start' && !this.isPaused && !this.isCongested) runTurn(this, turn);
    else this.mailbox.add(turn, this, this.runtime.hub.settings.limits);
    if (this.isCongested || (this.mailbox.isLocked && turn.isFromInbox)) this.pump();
  }

  /** Lets the running turns end, runs the hook, and resolves once all is durable. */
  deactivate(reason: DeactivationReason): Promise<void> {
    if (this.phase === 'gone') return Promise.resolve();
    const { promise } = (this.gone ??= new Deferred());
    this.deactivationReason ??= reason;
    this.mailbox.isHeld = true;
    this.pump();
    return promise;
  }

  requestDeactivation(): void {
    // The waiting calls would go to the next activation, which would do the same.
    if (!this.hasActivated) refuse(this, 'deactivate', 'it is still activating. To refuse the calls that wait, throw');
    void this.deactivate('requested');
  }

  /** Lets no more turns start, not even that of the hook. */
  halt(): void {
    this.mailbox.isHeld = true;
    this.deactivationReason = undefined;
  }

  /** Ends the activation without its hook, because what it has in memory can no longer be trusted. */
  drop(cause: unknown): void {
    if (this.hasEnded) return;
    this.phase = 'dropped';
    this.mailbox.isHeld = true;
    this.disposeTimers();
    this.transaction?.undo();
    for (const turn of this.mailbox.running) {
      endTurn(this, turn, true, cause);
      turn.fail(outcomeUnknown(describeTurn(this, turn), `its activation was dropped (${messageOf(cause)})`));
    }
    // The next activation must load what the last commit has left.
    void Promise.resolve(this.transaction?.pending)
      .catch(ignore)
      .then(() => this.retire());
  }

  /** Leaves its home, which gives the turns that still wait to the next activation. */
  retire(): void {
    if (this.phase === 'gone') return;
    const waiting = this.mailbox.takeAll();
    const wasDropped = this.phase === 'dropped';
    this.phase = 'gone';
    this.home.statistics.activations--;
    this.disposeTimers();
    // A signal must not overtake an earlier one whose commit has failed.
    for (const turn of waiting) if (wasDropped && turn.isFromInbox) turn.decline('its activation was dropped');
    this.home.onGone(this, waiting);
    this.gone?.resolve();
  }

  /** A grain with a large state could otherwise fill the memory with commits faster than they drain. */
  private get isCongested(): boolean {
    if (!this.transaction?.pending || this.mailbox.isRunning) return false;
    return this.transaction.partition.member.pipeline.isCongested;
  }

  /** Starts whatever may start now: waiting turns, or else the deactivation that has been asked for. */
  pump(): void {
    if (this.isPumping || this.phase !== 'live') return;
    if (this.mailbox.first) this.startWaiting();
    if (!this.deactivationReason) this.home.onTurnEnded?.();
    else if (this.hasActivated && !this.mailbox.isRunning) this.beginDeactivation(this.deactivationReason);
  }

  private startWaiting(): void {
    this.isPumping = true;
    for (let turn; !this.isCongested && !this.pauseIfDue() && (turn = this.mailbox.next());) this.startIfWelcome(turn);
    if (!this.isPaused) for (const turn of this.mailbox.takePassers()) this.startIfWelcome(turn);
    this.isPumping = false;
    if (this.isCongested && this.mailbox.first) this.pumpAfterCommit();
  }

  /** A long queue of turns that never await would otherwise keep the event loop from its other work. */
  private pauseIfDue(): boolean {
    const { mailbox } = this;
    const isNextUp = mailbox.first && !mailbox.isRunning && !mailbox.isHeld && !mailbox.isLocked;
    if (this.isPaused || !isNextUp || !pacer.isSliceOver) return this.isPaused;
    pacer.defer(() => {
      this.isPaused = false;
      this.pump();
    });
    return (this.isPaused = true);
  }

  private pumpAfterCommit(): void {
    this.transaction?.pending?.then(() => this.pump(), ignore);
  }

  private startIfWelcome(turn: Turn): void {
    if (this.hasEnded) return turn.decline('its activation was dropped');
    // A message that waited here would keep the holder's own messages from being read.
    const objection = this.mailbox.isLocked && !turn.passesLock ? 'it is locked' : this.home.objectionTo(turn, true);
    if (objection) turn.decline(objection);
    else runTurn(this, turn);
  }

  private beginDeactivation(reason: DeactivationReason): void {
    if (this.phase !== 'live') return;
    this.phase = 'deactivating';
    this.disposeTimers();
    runTurn(this, new DeactivateTurn(this, reason));
  }

  private disposeTimers(): void {
    this.timers?.forEach((timer) => timer.dispose());
  }
}
