// The resources of one running query, or of one cache fill, and the running of its stages.

import type { Extent } from '../../columnar/pool.js';
import { cancelled } from '../../core/errors.js';
import type { Settings } from '../../core/settings.js';
import type { Chunk } from '../exchange/chunks.js';
import { type Account, Holding, type Workspace } from '../memory/holding.js';
import type { MemoryQueue } from '../memory/memory-queue.js';
import type { OpenMorsel, Pipeline } from '../pipeline/pipeline.js';
import type { Lease, SinkKind, SinkOutput, SinkSpec } from '../pipeline/sinks.js';
import { callsJavaScript } from './javascript-calls.js';
import type { Profile } from './profile.js';
import { runTask, type Task, type TaskResult } from './task.js';
import { isQuick, isSmall, streamedTasksOf, type TaskPlan, taskOfUnstartedWorker, tasksOf } from './task-planning.js';
import type { WorkerPool } from './worker-pool.js';

export type Runtime = Workspace &
  Readonly<{ workers: WorkerPool; memoryQueue: MemoryQueue; spillPath(settings: Settings): string }>;

export type Metrics = {
  elapsedMs: number;
  sourceRows: number;
  cacheRows: number;
  recomputedPartitions: number;
  spilledBytes: number;
  peakBytes: number;
};
export type Progress = Readonly<{ doneTasks: number; totalTasks: number }>;

/** Rows between stages go to disk once running queries hold this share of the budget. */
const MAX_ROWS_SHARE = 0.4;
/** A join's table may take this share of what running queries have left of the budget. */
const TABLE_SHARE = 0.25;
const ADVANCE_BYTES = 8 << 20;
const TASKS_PER_THREAD = 2;

const emptyMetrics = (): Metrics => ({
  elapsedMs: 0,
  sourceRows: 0,
  cacheRows: 0,
  recomputedPartitions: 0,
  spilledBytes: 0,
  peakBytes: 0,
});

export class Execution {
  onProgress: ((progress: Progress) => void) | undefined;
  /** Whether a scan of it waited for a cache fill, and whether one of those failed. */
  hasFilled = false;
  hasFailedFill = false;
  readonly #progress = { doneTasks: 0, totalTasks: 0 };
  readonly #cancellation = new Int32Array(new SharedArrayBuffer(4));
  readonly #running = new Set<Promise<unknown>>();
  readonly #waits = new Set<(error: unknown) => void>();
  readonly #cleanups: (() => void)[] = [];
  readonly #account: Account = {
    heldBytes: 0,
    onGrowth: () => {
      this.metrics.peakBytes = Math.max(this.metrics.peakBytes, this.#account.heldBytes);
    },
  };
  #untilEnd: Holding | undefined;
  #reservedBytes = 0;
  /** The rows of the subplans that its query has twice, by their key. They are held until it ends. */
  readonly sharedRows = new Map<string, readonly Chunk[]>();
  /** Set for EXPLAIN ANALYZE. */
  profile: Profile | undefined;
  /** Set while filling a cache by partition, whose partitions must stay those of the driving input. */
  keepsPartitions = false;
  /** When the rows that it has computed so far run out. */
  expiresAt = Number.POSITIVE_INFINITY;

  constructor(
    readonly runtime: Runtime,
    readonly settings: Settings,
    public metrics: Metrics = emptyMetrics(),
  ) {}

  get isCancelled(): boolean {
    return this.#cancellation[0] !== 0;
  }

  cancel(): void {
    Atomics.store(this.#cancellation, 0, 1);
    this.runtime.workers.cancel(this);
    for (const reject of this.#waits) reject(cancelled());
  }

  /** Stops what is still running and frees all that the execution holds. */
  async end(): Promise<void> {
    this.cancel();
    await Promise.allSettled(this.#running);
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
  }

  onEnd(cleanup: () => void): void {
    this.#cleanups.push(cleanup);
  }

  /** Waits for work that others share, and that goes on if this execution is cancelled. */
  waitFor<T>(shared: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waits.add(reject);
      shared.then(resolve, reject).finally(() => this.#waits.delete(reject));
      if (this.isCancelled) reject(cancelled());
    });
  }

  /** It is freed when the execution ends, if not before. */
  newHolding(): Holding {
    const holding = new Holding(this.runtime, this.#account);
    this.onEnd(() => holding.free());
    return holding;
  }

  get maxTableBytes(): number {
    const { pool, heldBytes, memoryQueue } = this.runtime;
    const leftBytes = pool.budgetBytes - heldBytes - (memoryQueue.reservedBytes - this.#reservedBytes);
    return Math.max(leftBytes, pool.budgetBytes * TABLE_SHARE) * TABLE_SHARE;
  }

  /** Runs `work`, which may come to hold this many bytes, when it is its turn. A query that holds much does not wait. */
  async withRoomFor<T>(wantedBytes: number, work: () => Promise<T>): Promise<T> {
    const { pool, workers, memoryQueue } = this.runtime;
    const holdsMuch = (owner: object) =>
      owner instanceof Execution && !memoryQueue.isNegligible(owner.#account.heldBytes + owner.#reservedBytes);
    if (memoryQueue.isNegligible(wantedBytes) || holdsMuch(this)) return work();
    const byteCount = Math.min(wantedBytes, pool.budgetBytes * TABLE_SHARE * 2);
    const turn = memoryQueue.reserve(byteCount, () => !this.isCancelled && workers.owners().some(holdsMuch));
    this.#reservedBytes += byteCount;
    try {
      await this.waitFor(turn);
      return await work();
    } finally {
      this.#reservedBytes -= byteCount;
      void turn.then(() => memoryQueue.release(byteCount));
    }
  }

  /** Runs pipelines to their end, frees what they held, and gives the tasks' outputs in the order of their rows. */
  async collect<K extends SinkKind>(
    pipelines: readonly Pipeline[],
    sink: SinkSpec & { kind: K },
    holding?: Holding,
  ): Promise<SinkOutput<K>[]> {
    const outputs: SinkOutput<K>[] = [];
    const { workers } = this.runtime;
    const isInline = this.#isSmall(pipelines);
    const tasks = pipelines
      .flatMap((pipeline) => tasksOf(pipeline, workers.threads))
      .map((task) => ({ ...task, holding }));
    const mayStandIn = !isInline && this.settings.get('hearth.execution.inlineRows') > 0;
    const standIn = mayStandIn ? taskOfUnstartedWorker(tasks, workers) : undefined;
    if (standIn) this.onEnd(() => setImmediate(() => workers.startUpTo(tasks.length)).unref());
    for await (const output of this.#inOrder<K>(tasks, sink, isInline, Number.POSITIVE_INFINITY, standIn))
      outputs.push(output);
    for (const used of pipelines.flatMap(({ holdings }) => holdings)) used.free();
    return outputs;
  }

  /** Gives each morsel's output in order, and runs only a little ahead of the consumer, who may stop early. */
  stream<K extends SinkKind>(
    pipelines: readonly Pipeline[],
    sink: SinkSpec & { kind: K },
  ): AsyncGenerator<SinkOutput<K>> {
    return this.#inOrder<K>(pipelines.flatMap(streamedTasksOf), sink, this.#isSmall(pipelines), 1);
  }

  /** Runs one task. */
  run<K extends SinkKind>(
    plan: TaskPlan,
    sink: SinkSpec & { kind: K },
    isInline = this.#isSmall([plan.pipeline]),
  ): Promise<TaskResult<SinkOutput<K>>> {
    const lease: Lease = (byteCount, purpose) => {
      if (purpose === 'cache') return plan.admit?.(byteCount);
      const { pool, heldBytes } = this.runtime;
      const holding = this.#holdingOf(plan);
      if (purpose === 'query' || heldBytes + byteCount <= pool.budgetBytes * MAX_ROWS_SHARE)
        return holding.allocate(byteCount);
      this.metrics.spilledBytes += byteCount;
      return holding.addFile(this.runtime.spillPath(this.settings));
    };
    const running = this.#run(plan, sink, lease, isInline) as Promise<TaskResult<SinkOutput<K>>>;
    const forget = () => this.#running.delete(running);
    this.#running.add(running);
    running.then(forget, forget);
    return running;
  }

  #holdingOf({ holding }: TaskPlan): Holding {
    return holding ?? (this.#untilEnd ??= this.newHolding());
  }

  #onWorker(task: Task, plan: TaskPlan, lease: Lease): Promise<TaskResult> {
    const { pool, heldBytes, workers } = this.runtime;
    const run = (advance?: Extent) =>
      workers.run(this, { kind: 'task', task: { ...task, advance } }, lease, isQuick(plan)) as Promise<TaskResult>;
    const spareBytes = Math.min(pool.freeBytes, pool.budgetBytes * MAX_ROWS_SHARE - heldBytes);
    const getsAdvance = task.sink.kind !== 'result' && task.sink.kind !== 'block' && spareBytes > ADVANCE_BYTES * 16;
    return getsAdvance ? this.#holdingOf(plan).lend(ADVANCE_BYTES, run) : run();
  }

  async #run(plan: TaskPlan, sink: SinkSpec, lease: Lease, isInline: boolean): Promise<TaskResult> {
    const { pipeline, morsels } = plan;
    const opened: OpenMorsel[] = [];
    try {
      for (const morsel of morsels) if (!this.isCancelled) opened.push(await morsel.open());
      if (this.isCancelled) throw cancelled();
      const task: Task = {
        morsels: opened.map(({ input, rows }, i) => ({ partition: morsels[i].partition, input, rows })),
        isPartitioned: pipeline.isPartitioned === true,
        steps: pipeline.steps,
        expiresAt: this.expiresAt,
        sink,
        settings: {
          batchRows: this.settings.get('hearth.execution.batchRows'),
          kernels: this.settings.get('hearth.execution.kernels'),
        },
        portion: plan.portion,
        cancellation: this.#cancellation,
      };
      const result = await (isInline || callsJavaScript(task)
        ? runTask(task, lease)
        : this.#onWorker(task, plan, lease));
      this.metrics.sourceRows += result.sourceRows;
      this.profile?.add(result.readings);
      this.expiresAt = Math.min(this.expiresAt, result.expiresAt);
      if (!result.nextPortion) for (const morsel of opened) morsel.onDone?.();
      return result;
    } catch (error) {
      if (!opened.some((morsel) => morsel.recover?.(error))) throw error;
    } finally {
      for (const morsel of opened) morsel.release?.();
    }
    return this.#run(plan, sink, lease, isInline);
  }

  #isSmall(pipelines: readonly Pipeline[]): boolean {
    return isSmall(pipelines, this.runtime.workers, this.settings.get('hearth.execution.inlineRows'));
  }

  async *#inOrder<K extends SinkKind>(
    tasks: readonly TaskPlan[],
    sink: SinkSpec & { kind: K },
    isInline: boolean,
    firstWindow: number,
    alsoInline?: TaskPlan,
  ): AsyncGenerator<SinkOutput<K>> {
    const maxWindow = isInline ? 1 : this.runtime.workers.threads * TASKS_PER_THREAD;
    const started: Promise<TaskResult<SinkOutput<K>>>[] = [];
    this.#progress.totalTasks += tasks.length;
    for (let done = 0; done < tasks.length; done++) {
      const window = Math.min(maxWindow, firstWindow + done, tasks.length - done);
      for (const task of tasks.slice(done + started.length, done + window))
        started.push(this.run<K>(task, sink, isInline || task === alsoInline));
      let { output, nextPortion } = await started.shift()!;
      while (nextPortion) {
        const rest = this.run<K>({ ...tasks[done], portion: nextPortion }, sink, isInline);
        yield output;
        ({ output, nextPortion } = await rest);
      }
      this.#progress.doneTasks++;
      this.onProgress?.({ ...this.#progress });
      yield output;
    }
  }
}
