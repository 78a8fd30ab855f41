import type { Hub } from '@granary/cluster';
import { describeGrain } from '@granary/core';
import { failureDetailsOf } from '../api/errors';
import type { HistoryEntry, InstanceStatus, StatusOptions } from '../api/status';
import { describeStep, type EventOf, type HistoryEvent, type Step } from '../replay/events';
import { HTTP_ACTIVITY } from '../replay/http-call';

type Fields = { EventType: string } & Record<string, unknown>;

/** Shows a history as Azure's API does. What Azure has no event for keeps a name of Granary's. */
export class HistoryView {
  private readonly scheduled = new Map<number, EventOf<'Scheduled'>>();
  /** A step that has ended takes the place of the entry that scheduled it. */
  private readonly entries = new Map<number | HistoryEvent, HistoryEntry>();

  constructor(
    private readonly hub: Hub,
    private readonly status: InstanceStatus,
    private readonly options: StatusOptions,
  ) {}

  of(events: readonly HistoryEvent[]): HistoryEntry[] {
    for (const event of events) {
      const fields = this.fieldsOf(event);
      if (fields)
        this.entries.set(event.type === 'Scheduled' ? event.id : event, { ...fields, Timestamp: time(event.at) });
    }
    return [...this.entries.values()];
  }

  private fieldsOf(event: HistoryEvent): Fields | undefined {
    switch (event.type) {
      case 'Started':
        return { EventType: 'ExecutionStarted', FunctionName: this.status.name, Input: this.text(this.status.input) };
      case 'Scheduled':
        this.scheduled.set(event.id, event);
        return this.ofStep(event.step);
      case 'Completed':
      case 'Failed':
        return this.ofAnswer(event);
      case 'AttemptFailed':
        return {
          ...this.ofFailure('AttemptFailed', event.error),
          FunctionName: nameOf(this.scheduled.get(event.id)!.step),
          RetryAt: time(event.dueAt),
        };
      case 'EventRaised':
        return { EventType: 'EventRaised', Name: event.name, Input: this.input(event.value) };
      case 'Suspended':
      case 'Resumed':
      case 'Rewound':
        return { EventType: `Execution${event.type}`, Reason: event.reason };
      case 'CancelRequested':
        return { EventType: 'CancelRequested', Reason: event.reason };
      case 'Held':
        return event.mismatch ? { EventType: 'ExecutionParked', Reason: event.mismatch } : undefined;
      case 'Finished':
        return this.ofEnd(event);
      default:
        return undefined;
    }
  }

  private ofStep(step: Step): Fields | undefined {
    switch (step.kind) {
      case 'activity':
      case 'entity':
      case 'lock':
        return { EventType: 'TaskScheduled', Name: nameOf(step), Input: this.inputOf(step) };
      case 'child':
        return {
          EventType: 'SubOrchestrationInstanceCreated',
          Name: step.name,
          InstanceId: step.instanceId,
          Input: this.inputOf(step),
        };
      case 'timer':
      case 'wait':
        return step.dueAt === undefined ? undefined : { EventType: 'TimerCreated', FireAt: time(step.dueAt) };
      case 'event':
        return { EventType: 'EventSent', Name: step.name, InstanceId: step.instanceId, Input: this.inputOf(step) };
      case 'signal':
        return {
          EventType: 'EventSent',
          Name: step.name,
          InstanceId: `@${step.type}@${step.key}`,
          Input: this.inputOf(step),
        };
      default:
        return undefined;
    }
  }

  private ofAnswer(event: EventOf<'Completed' | 'Failed'>): Fields {
    const { step, at } = this.scheduled.get(event.id)!;
    if (step.kind === 'timer' || step.kind === 'wait') return { EventType: 'TimerFired', FireAt: time(step.dueAt!) };
    this.entries.delete(event.id);
    const EventType = `${step.kind === 'child' ? 'SubOrchestrationInstance' : 'Task'}${event.type}`;
    const common = {
      FunctionName: nameOf(step),
      ScheduledTime: time(at),
      Input: this.inputOf(step),
      ...(step.kind === 'child' && { InstanceId: step.instanceId }),
    };
    if (event.type === 'Failed') return { ...this.ofFailure(EventType, event.error), ...common };
    const Result = this.options.showHistoryOutput && event.value ? this.hub.values.decode(event.value) : undefined;
    return { EventType, ...common, Result };
  }

  private ofFailure(EventType: string, encoded: string): Fields {
    const error = this.hub.errors.decode(encoded);
    return {
      EventType,
      Reason: error.message,
      Details: `${error.name}: ${error.message}`,
      FailureDetails: failureDetailsOf(error),
    };
  }

  private ofEnd({ status }: EventOf<'Finished'>): Fields {
    const { output, failureDetails } = this.status;
    if (status === 'Terminated') return { EventType: 'ExecutionTerminated', Input: output };
    const Result = this.options.showHistoryOutput ? output : undefined;
    return { EventType: 'ExecutionCompleted', OrchestrationStatus: status, Result, FailureDetails: failureDetails };
  }

  /** A request's headers may hold credentials. */
  private inputOf(step: Step): string | undefined {
    return 'input' in step && step.name !== HTTP_ACTIVITY ? this.input(step.input) : undefined;
  }

  private input(encoded: string): string | undefined {
    return this.options.showInput === false ? undefined : this.text(this.hub.values.decode(encoded));
  }

  private text(value: unknown): string | undefined {
    return this.options.showInput === false ? undefined : this.hub.values.encodePublic(value, () => 'an input');
  }
}

function nameOf(step: Step): string {
  if (step.kind === 'entity') return `${describeGrain(step)}.${step.name}`;
  return 'name' in step ? step.name : describeStep(step);
}

function time(instant: number): string {
  return new Date(instant).toISOString();
}
