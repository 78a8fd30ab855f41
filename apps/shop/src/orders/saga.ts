import { OrchestrationCanceledError, type OrchestrationContext, type Task } from 'nestjs-granary';

/** Part of an orchestrator, to be run with `yield*`. */
export type Steps<T = void> = Generator<Task, T, unknown>;

/** Remembers how to undo each step that has been started. */
export class Saga {
  private readonly steps: { task: Task; undo: () => Task }[] = [];

  constructor(private readonly ctx: OrchestrationContext) {}

  step<T>(task: Task<T>, undo: () => Task): Task<T> {
    this.steps.push({ task, undo });
    return task;
  }

  /** Undoes what has succeeded, the last step first. */
  *compensate(): Steps {
    for (const { task, undo } of this.steps.toReversed()) {
      // A cancel, or the failure of a step beside it, ends only the wait for a step. It may yet succeed.
      yield* this.outlast(task);
      if (!task.isFaulted) yield* this.uncancelable(undo());
    }
  }

  /** Gives the task's result or throws its error, even if a cancel comes meanwhile. */
  *uncancelable<T>(task: Task<T>): Steps<T> {
    yield* this.outlast(task);
    return yield* task;
  }

  private *outlast(task: Task): Steps {
    while (!task.isCompleted) {
      try {
        yield* this.ctx.Task.any([task]);
      } catch (error) {
        if (!(error instanceof OrchestrationCanceledError)) throw error;
      }
    }
  }
}
