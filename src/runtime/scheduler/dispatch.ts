// Gets one task done: opens its morsels, runs it here or on a worker, and answers its requests for memory.

import { JobArena } from '../../columnar/allocator.js';
import type { Extent } from '../../columnar/pool.js';
import { cancelled } from '../../core/errors.js';
import { canPrepay, maxStateBytesIn, maxValueBytesIn, mustSpill, PREPAID_BYTES } from '../memory/spill-policy.js';
import type { OpenMorsel } from '../pipeline/pipeline.js';
import type { Lease, SinkKind, SinkOutput, SinkSpec } from '../pipeline/sinks.js';
import type { Execution } from './execution.js';
import { callsJavaScript } from './javascript-calls.js';
import type { Job } from './jobs.js';
import type { Task, TaskResult } from './task.js';
import { runTask } from './task.js';
import type { TaskPlan } from './task-planning.js';
import { isQuick, isSmall } from './task-planning.js';

/** Rows with many columns come in shorter batches, which so still fit the scratch space. */
const MAX_BATCH_VALUES = 1 << 20;

const holdingOf = ({ holding }: TaskPlan, execution: Execution) => holding ?? execution.lastingHolding;

function leaseFor(plan: TaskPlan, execution: Execution): Lease {
  const { runtime } = execution;
  return (byteCount, purpose) => {
    if (purpose === 'cache') return plan.admit?.(byteCount);
    const holding = holdingOf(plan, execution);
    if (purpose === 'query' || !mustSpill(runtime, byteCount)) return holding.allocate(byteCount);
    execution.metrics.spilledBytes += byteCount;
    return holding.addFile(runtime.spillPath(execution.settings));
  };
}

function taskOf(plan: TaskPlan, opened: readonly OpenMorsel[], sink: SinkSpec, execution: Execution): Task {
  const { pipeline, morsels, portion } = plan;
  const { settings, expiresAt, cancellation } = execution;
  const columnCount = pipeline.steps.reduce((most, { input }) => Math.max(most, input.length), sink.input.length);
  return {
    morsels: opened.map(({ input, rows }, i) => ({ partition: morsels[i].partition, input, rows })),
    isPartitioned: pipeline.isPartitioned === true,
    steps: pipeline.steps,
    expiresAt,
    sink,
    settings: {
      batchRows: Math.min(settings.get('hearth.execution.batchRows'), Math.ceil(MAX_BATCH_VALUES / columnCount)),
      kernels: settings.get('hearth.execution.kernels'),
      maxStateBytes: maxStateBytesIn(execution.runtime),
      maxValueBytes: maxValueBytesIn(execution.runtime),
    },
    portion,
    cancellation: cancellation.flag,
  };
}

function runOnWorker(task: Task, plan: TaskPlan, execution: Execution): Promise<TaskResult> {
  const { runtime, account } = execution;
  const run = (prepaid?: Extent) => {
    const job: Job = { kind: 'task', task: { ...task, prepaid } };
    const jobClass = isQuick(plan) ? 'quick' : 'long';
    return runtime.workers.run(account, job, leaseFor(plan, execution), jobClass) as Promise<TaskResult>;
  };
  const writesToPool = !['result', 'stream', 'block'].includes(task.sink.kind);
  return writesToPool && canPrepay(runtime) ? holdingOf(plan, execution).prepay(PREPAID_BYTES, run) : run();
}

/** Small input can grow, as by `explode`. A task that turns out large starts again on a worker. */
async function runHereIfSmall(task: Task, plan: TaskPlan, execution: Execution): Promise<TaskResult> {
  if (execution.hasOutgrownCaller) return runOnWorker(task, plan, execution);
  let isOutgrown = false;
  const onOutgrown = () => {
    isOutgrown = true;
    execution.hasOutgrownCaller = true;
  };
  // Code that tolerates errors may carry on after the signal to stop, so nothing that the task gives then is used.
  const lease: Lease = (byteCount, purpose) => {
    if (isOutgrown) throw cancelled();
    return leaseFor(plan, execution)(byteCount, purpose);
  };
  const arena = new JobArena();
  try {
    const result = await runTask({ ...task, onOutgrown }, lease, arena);
    if (!isOutgrown) return result;
  } catch (error) {
    if (!isOutgrown) throw error;
  } finally {
    arena.end();
  }
  if (execution.isCancelled) throw cancelled();
  return runOnWorker(task, plan, execution);
}

function runSomewhere(task: Task, plan: TaskPlan, execution: Execution, isInline: boolean): Promise<TaskResult> {
  if (callsJavaScript(task)) return runTask(task, leaseFor(plan, execution));
  return isInline ? runHereIfSmall(task, plan, execution) : runOnWorker(task, plan, execution);
}

async function runWithRetries(
  plan: TaskPlan,
  sink: SinkSpec,
  execution: Execution,
  isInline: boolean,
): Promise<TaskResult> {
  for (;;) {
    const opened: OpenMorsel[] = [];
    try {
      for (const morsel of plan.morsels) if (!execution.isCancelled) opened.push(await morsel.open());
      if (execution.isCancelled) throw cancelled();
      const result = await runSomewhere(taskOf(plan, opened, sink, execution), plan, execution, isInline);
      execution.noteState(result.stateBytes);
      execution.metrics.sourceRows += result.sourceRows;
      execution.profile?.add(result.readings);
      execution.expiresAt = Math.min(execution.expiresAt, result.expiresAt);
      if (!result.nextPortion) for (const morsel of opened) morsel.onDone?.();
      return result;
    } catch (error) {
      // A morsel whose cached block was lost computes it again when it is next opened.
      if (opened.some((morsel) => morsel.recover?.(error))) continue;
      for (const morsel of plan.morsels) morsel.onFailed?.(error);
      throw error;
    } finally {
      for (const morsel of opened) morsel.release?.();
    }
  }
}

export function dispatch<K extends SinkKind>(
  plan: TaskPlan,
  sink: SinkSpec & { kind: K },
  execution: Execution,
  isInline = isSmall([plan.pipeline], execution),
): Promise<TaskResult<SinkOutput<K>>> {
  return execution.track(runWithRetries(plan, sink, execution, isInline)) as Promise<TaskResult<SinkOutput<K>>>;
}
