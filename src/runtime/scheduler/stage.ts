// Runs a stage: all the tasks of some pipelines that end in one sink.

import { mapOverlapping } from '../../core/map-overlapping.js';
import { Holding } from '../memory/holding.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import type { SinkKind, SinkOutput, SinkSpec } from '../pipeline/sinks.js';
import { dispatch } from './dispatch.js';
import type { Execution } from './execution.js';
import type { TaskPlan } from './task-planning.js';
import { isSmall, streamedTasksOf, tasksOf } from './task-planning.js';

/** Each thread has one task running and the next one waiting. */
const TASKS_PER_THREAD = 2;
const MAX_OVERLAPPING_PARTS = 16;

const tasksAtOnce = (isInline: boolean, { runtime }: Execution) =>
  isInline ? 1 : runtime.workers.threads * TASKS_PER_THREAD;

/** Starts independent parts of a query together. EXPLAIN ANALYZE takes them in turn, to tell whose spills are whose. */
export async function overlapping<T extends readonly (() => Promise<unknown>)[]>(
  parts: T,
  { profile }: Execution,
): Promise<{ [I in keyof T]: Awaited<ReturnType<T[I]>> }> {
  const results = await mapOverlapping(parts, (start) => start(), profile ? 1 : MAX_OVERLAPPING_PARTS);
  return results as { [I in keyof T]: Awaited<ReturnType<T[I]>> };
}

/** `holding` gets what the tasks leave for later stages. `isInline` keeps them on the calling thread. */
type StageOptions = Readonly<{ holding?: Holding; isInline?: boolean }>;

/** Runs pipelines to their end, frees what they held, and gives the tasks' outputs in the order of their rows. */
export async function collectStage<K extends SinkKind>(
  pipelines: readonly Pipeline[],
  sink: SinkSpec & { kind: K },
  execution: Execution,
  { holding, isInline = isSmall(pipelines, execution) }: StageOptions = {},
): Promise<SinkOutput<K>[]> {
  const threads = isInline ? 1 : execution.runtime.workers.threads;
  const tasks = pipelines.flatMap((pipeline) => tasksOf(pipeline, threads));
  execution.expectTasks(tasks.length);
  const outputOf = async (task: TaskPlan) => {
    const { output } = await dispatch<K>({ ...task, holding }, sink, execution, isInline);
    execution.noteTaskDone();
    return output;
  };
  // Tasks start in order, and each as soon as any other has finished.
  const outputs = await mapOverlapping(tasks, outputOf, tasksAtOnce(isInline, execution));
  for (const used of pipelines.flatMap(({ holdings }) => holdings)) used.free();
  return outputs;
}

/**
 * Gives each morsel's output in order, and runs only a little ahead of the consumer, who may stop early. The memory that
 * an output lies in is held until its `free` is called, or the execution ends.
 */
export async function* streamStage<K extends SinkKind>(
  pipelines: readonly Pipeline[],
  sink: SinkSpec & { kind: K },
  execution: Execution,
  takesAll = false,
): AsyncGenerator<Readonly<{ output: SinkOutput<K>; free(): void }>> {
  const isInline = isSmall(pipelines, execution);
  const tasks = pipelines.flatMap(streamedTasksOf);
  const holdings = new Set<Holding>();
  execution.onEnd(() => holdings.forEach(free));
  function free(holding: Holding): void {
    if (holdings.delete(holding)) holding.free();
  }
  function start(task: TaskPlan) {
    const holding = new Holding(execution.account);
    holdings.add(holding);
    return { holding, result: dispatch<K>({ ...task, holding }, sink, execution, isInline) };
  }
  const started: ReturnType<typeof start>[] = [];
  execution.expectTasks(tasks.length);
  for (const [done, task] of tasks.entries()) {
    // A consumer that stops early mostly does so at once, so the lead grows with what it has taken.
    const lead = Math.min(tasksAtOnce(isInline, execution), takesAll ? tasks.length : done + 1);
    started.push(...tasks.slice(done + started.length, done + lead).map(start));
    for (let running = started.shift(); running; ) {
      const { holding } = running;
      const { output, nextPortion } = await running.result;
      running = nextPortion && start({ ...task, portion: nextPortion });
      if (!nextPortion) execution.noteTaskDone();
      yield { output, free: () => free(holding) };
    }
  }
}
