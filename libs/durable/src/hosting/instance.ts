import type { Partition } from '@granary/cluster';
import { Batcher, Declined, ignore, inBlankContext, isTracing, log, quote, requireMemoryFor } from '@granary/core';
import { posting } from '@granary/grains';
import { type Change, type InstanceRow, instances, loadValue } from '@granary/store';
import type { DurableRuntime } from '../durable-runtime';
import type { HistoryEvent } from '../replay/events';
import { type Ending, historyTooLong } from '../replay/execution';
import { isActive } from '../replay/ledger';
import { historyMismatch, Run } from '../replay/run';
import { Courier } from './courier';
import { Episode } from './episode';
import { EpisodeSpans } from './episode-spans';
import { InstanceActivities } from './instance-activities';
import { HistoryLog, newRunId, parentOf } from './instance-rows';
import { letterTo } from './messages';
import { continuedRow, finishedRow, liveRow } from './next-row';
import type { OrchestratorHost } from './orchestrator-host';

const EPISODE_CHARACTERS = 4 * 1024 * 1024;
const ACTION_OVERHEAD_CHARACTERS = 200;

type Action = (episode: Episode) => void;

/** A live instance in its owner's memory. One episode commits at a time, and all that happens meanwhile makes the next. */
export class Instance {
  readonly activities = new InstanceActivities(this);
  lastUsedAt = 0;
  private readonly episodes = new Batcher((actions: Action[]) => this.play(actions), EPISODE_CHARACTERS);
  private run!: Run;
  private history!: HistoryLog;
  private storedCustomStatus?: string;
  private pendingActions = 0;
  private isOpen = false;
  private isRefreshDue = false;
  private isGone = false;

  constructor(
    private readonly host: OrchestratorHost,
    readonly partition: Partition,
    public row: InstanceRow,
    /** For an instance that is not stored yet: its input, and what must commit with its row. */
    private unborn?: { readonly input: string; readonly changes: Change[] },
  ) {}

  get id(): string {
    return this.row.id;
  }

  get runtime(): DurableRuntime {
    return this.host.runtime;
  }

  get isIdle(): boolean {
    return this.pendingActions === 0 && this.activities.isIdle;
  }

  /** When its next timer or retry is due. Its row does not say so while an activity is out. */
  get nextDueAt(): number | undefined {
    return this.isOpen ? this.run.ledger.nextDueAt : undefined;
  }

  /** Its code and its history, once it has been replayed. They are only to be read. */
  get openRun(): Run | undefined {
    return this.isOpen ? this.run : undefined;
  }

  /** Replays the history and takes up what it has left open. Resolves once that is durable. */
  open(): Promise<void> {
    this.isOpen = false;
    return this.act(ignore);
  }

  /** Resolves once the episode that the action has been part of is durable. */
  act(action: Action, characters = 0): Promise<void> {
    const { work } = this.partition;
    this.pendingActions++;
    work.enter();
    const played = this.episodes.add(action, characters + ACTION_OVERHEAD_CHARACTERS);
    const leave = (): void => {
      this.pendingActions--;
      work.leave();
    };
    played.then(leave, leave);
    return played;
  }

  /** If the episode fails, the instance is dropped, and the sweep brings it back. */
  tell(action: Action, characters?: number): void {
    void this.act(action, characters);
  }

  refreshRow(): void {
    if (this.isRefreshDue) return;
    this.isRefreshDue = true;
    this.tell(() => (this.isRefreshDue = false));
  }

  /** Looks after whatever has become due or possible. */
  poke(): void {
    if (this.isGone || !this.isOpen) return;
    this.activities.offer();
    const { hub, grains, orchestrations } = this.runtime;
    const dueAt = this.run.ledger.nextDueAt;
    if (dueAt === undefined) return;
    const address = { type: this.row.type, key: this.id };
    // Timers fire from a read of the inbox, which may hold an event that came before them.
    if (dueAt <= hub.clock.now()) grains.inbox!.read(address);
    else orchestrations!.expect(address, dueAt);
  }

  /**
   * Drops it, and tells its next owner which activities were cut off, or that would count them as lost in a crash. The
   * message goes through the inbox and not into the history, to which an episode may be committing at this moment.
   */
  handOver(): void {
    const { member } = this.partition;
    const tokens = this.activities.unfinished;
    this.drop();
    if (tokens.length === 0 || !member.isLive) return;
    const letter = letterTo({ type: this.row.type, key: this.id }, { kind: 'interruption', tokens });
    member.pipeline.commit(posting(letter, this.runtime.grains).changes).catch(ignore);
  }

  /** Takes it out of memory. What is durable stays. */
  drop(ending?: Ending): void {
    if (this.isGone) return;
    this.isGone = true;
    this.activities.abortAll();
    this.host.onGone(this, ending);
  }

  private async play(actions: Action[]): Promise<void> {
    try {
      this.requirePresent();
      const isOpening = !this.isOpen;
      const { replaysEveryStep } = this.host.definition;
      const isReplayed = isOpening || replaysEveryStep;
      const episode = isReplayed ? await this.replay() : this.newEpisode();
      const recovered = isOpening && !this.unborn ? [...this.run.ledger.open.values()].filter(isActive) : [];
      if (isReplayed) for (const event of this.run.finishReplay(this.row.run, episode.now)) episode.record(event);
      if (replaysEveryStep && this.run.mismatch) episode.abort('Failed', historyMismatch(this.id, this.run.mismatch));
      for (const action of actions) action(episode);
      await this.commit(episode);
      for (const open of recovered)
        if (this.run.ledger.open.has(open.id) && isActive(open)) this.activities.add(open, true);
      this.follow(episode);
    } catch (error) {
      this.host.onFailure(this, error);
      this.drop();
      throw error;
    }
  }

  private async replay(): Promise<Episode> {
    const { row, unborn } = this;
    const { hub, store } = this.runtime;
    const input = unborn?.input ?? (await loadValue(row.input, store!.database));
    if (!unborn) requireMemoryFor(input);
    const code = await inBlankContext(() => this.host.definition.create());
    const { values, errors } = hub;
    const { name, version } = this.host.definition;
    const parentInstanceId = parentOf(row)?.key;
    const program = { name, version, instanceId: row.id, parentInstanceId, code, input, values, errors };
    const run = (this.run = new Run(program));
    this.history = new HistoryLog(row.run);
    if (!unborn) {
      for await (const events of this.history.read(store!))
        inBlankContext(() => events.forEach((event) => run.replay(event)));
    }
    this.storedCustomStatus = run.customStatus;
    return this.newEpisode();
  }

  private newEpisode(): Episode {
    const { clock, errors } = this.runtime.hub;
    return new Episode(this.run, this.row, Math.ceil(clock.now()), errors);
  }

  private async commit(episode: Episode): Promise<void> {
    const courier = new Courier(this.runtime, episode);
    if (courier.hasSteps) await courier.sendSteps();
    this.enforceLimits(episode);
    const { changes, ending } = episode;
    if (ending) courier.sendEnd();

    if (this.unborn) changes.unshift(...this.unborn.changes);
    if (ending?.status === 'ContinuedAsNew' && !this.unborn)
      for (const change of await this.runtime.store!.historyRemoval([this.row.run])) changes.push(change);
    const next = this.nextRow(episode);
    const spans = isTracing() ? new EpisodeSpans(episode, this.runtime.hub.clock) : undefined;
    const row = spans?.stampRow(next) ?? next;
    if (this.unborn) changes.push(instances.insert(row));
    else if (row !== this.row) changes.push(instances.put(row));
    const effects = episode.letters.map((letter) => posting(spans?.stampLetter(letter) ?? letter, this.runtime.grains));
    for (const effect of effects) changes.push(...effect.changes);
    this.requirePresent();
    if (changes.length > 0) await this.partition.member.pipeline.commit(changes);
    this.host.statistics.count(this.row.status, row.status, episode.now - row.createdAt);
    spans?.end(row);
    this.row = row;
    this.unborn = undefined;
    for (const effect of effects) effect.afterCommit?.();
  }

  private enforceLimits(episode: Episode): void {
    const { maxHistoryEvents, maxHistoryBytes } = this.runtime.hub.settings.limits;
    if (this.run.ledger.eventCount > maxHistoryEvents) {
      episode.abort('Failed', historyTooLong(`${maxHistoryEvents} events (limits.maxHistoryEvents)`));
    } else if (this.history.characters > maxHistoryBytes) {
      episode.abort('Failed', historyTooLong(`${maxHistoryBytes} bytes (limits.maxHistoryBytes)`));
    }
  }

  /** Adds the episode to the history, and gives the row as it is after that: the same object, if that needs no write. */
  private nextRow(episode: Episode): InstanceRow {
    const { ending, events, changes, now } = episode;
    const { customStatus = this.storedCustomStatus } = this.run;
    const newCustomStatus = customStatus === this.storedCustomStatus ? undefined : customStatus;
    this.storedCustomStatus = customStatus;
    if (ending?.status === 'ContinuedAsNew') {
      const next = new HistoryLog(newRunId());
      const start = [{ type: 'Held' }, { type: 'Started', seed: next.run }, ...ending.carried] as const;
      next.append(
        ending.carried.length > 0 ? start.map((event): HistoryEvent => ({ ...event, at: now })) : [],
        changes,
      );
      return continuedRow(episode, newCustomStatus, next.run, ending.input);
    }
    if (ending) events.push({ type: 'Finished', status: ending.status, failedStep: ending.failedStep, at: now });
    this.history.append(events, changes);
    return ending
      ? finishedRow(episode, newCustomStatus, ending)
      : liveRow(episode, newCustomStatus, this.activities.blockedOn);
  }

  /** Nothing is sent before its cause is durable. */
  private follow({ ending, events }: Episode): void {
    this.requirePresent();
    this.lastUsedAt = this.runtime.hub.clock.now();
    if (ending?.status === 'ContinuedAsNew') {
      this.activities.abortAll();
      // A run that only ever continues would keep a handover waiting.
      return this.partition.isServing ? void this.open() : this.drop();
    }
    if (ending) return this.drop(ending);
    this.isOpen = true;
    for (const event of events) {
      if (event.type === 'Held')
        log.error(`The instance ${quote(this.id)} is parked until its code matches again. ${event.mismatch}`);
      const open =
        event.type === 'Scheduled' || event.type === 'Retried' ? this.run.ledger.open.get(event.id) : undefined;
      if (open && isActive(open)) this.activities.add(open, false);
    }
    this.poke();
  }

  private requirePresent(): void {
    if (this.isGone) throw new Declined('the instance has left this silo');
  }
}
