import type { Extent } from '../../columnar/pool.js';
import type { Holding } from '../memory/holding.js';
import { type Morsel, type Pipeline, rowCountOf, workOf } from '../pipeline/pipeline.js';
import { remembersNoRows } from '../pipeline/steps.js';
import { firstPortionOf, type Portion } from './portions.js';
import type { WorkerPool } from './worker-pool.js';

/** `holding` gets what the task leaves for later stages. `admit` answers a block sink's request for room in the cache. */
export type TaskPlan = Readonly<{
  pipeline: Pipeline;
  morsels: readonly Morsel[];
  portion?: Portion;
  holding?: Holding;
  admit?(byteCount: number): Extent | undefined;
}>;

/** Cached morsels are quick, so that the wait between two tasks would count. */
const [MORSELS_PER_TASK, CACHED_MORSELS_PER_TASK] = [8, 32];
/** A worker that is waiting has compiled its loops, which the calling thread would have to do again. */
const INLINE_SHARE_BESIDE_IDLE_WORKER = 0.02;
/** A stage on this many rows takes milliseconds. */
const MAX_QUICK_WORK = 300_000;

const [PIECES_PER_THREAD, MIN_PIECE_ROWS] = [3, 8192];

/** For a morsel in memory. It is done once all its pieces are. */
function piecesOf(morsel: Morsel, count: number): Morsel[] {
  const boundary = (i: number) => Math.round((i * morsel.rowCount) / count);
  let unfinished = count;
  return Array.from({ length: count }, (_, i) => ({
    ...morsel,
    rowCount: boundary(i + 1) - boundary(i),
    async open() {
      const opened = await morsel.open();
      return { ...opened, rows: [boundary(i), boundary(i + 1)], onDone: () => --unfinished === 0 && opened.onDone?.() };
    },
  }));
}

/** A few morsels of unequal size would leave threads idle, so they are cut into pieces of about one size. */
export function balanced(pipeline: Pipeline, threads: number): Pipeline {
  const { morsels, steps, isPartitioned } = pipeline;
  const pieceRows = rowCountOf(morsels) / (threads * PIECES_PER_THREAD);
  const canCut =
    threads > 1 &&
    !isPartitioned &&
    pieceRows >= MIN_PIECE_ROWS &&
    morsels.length < threads * 2 &&
    morsels.every(({ isInMemory }) => isInMemory) &&
    steps.every((step) => remembersNoRows(step) || (step.kind === 'HashAggregate' && step.isPartial));
  const cut = (morsel: Morsel) => piecesOf(morsel, Math.max(1, Math.round(morsel.rowCount / pieceRows)));
  return canCut ? { ...pipeline, morsels: morsels.flatMap(cut) } : pipeline;
}

/** A task takes a run of morsels, which saves messages and lets partial aggregates shrink more. */
export function tasksOf(pipeline: Pipeline, threads: number): TaskPlan[] {
  const { morsels } = pipeline;
  const perTask = morsels.every(({ isCached }) => isCached) ? CACHED_MORSELS_PER_TASK : MORSELS_PER_TASK;
  const wanted = Math.ceil(morsels.length / perTask / threads) * threads;
  const count = morsels.some(({ isExpensive }) => isExpensive) ? morsels.length : Math.min(morsels.length, wanted);
  const boundary = (i: number) => Math.round((i * morsels.length) / count);
  return Array.from({ length: count }, (_, i) => ({ pipeline, morsels: morsels.slice(boundary(i), boundary(i + 1)) }));
}

export function streamedTasksOf(pipeline: Pipeline): TaskPlan[] {
  const portion = firstPortionOf(pipeline);
  return pipeline.morsels.map((morsel) => ({ pipeline, morsels: [morsel], portion }));
}

/** A worker takes 60 ms to start, so small work stays on the calling thread. */
export function isSmall(pipelines: readonly Pipeline[], workers: WorkerPool, inlineRows: number): boolean {
  const work = pipelines.reduce((sum, pipeline) => sum + workOf(pipeline), 0);
  return work <= inlineRows * (workers.hasIdleWorker ? INLINE_SHARE_BESIDE_IDLE_WORKER : 1);
}

export const isQuick = ({ pipeline }: TaskPlan) => workOf(pipeline) <= MAX_QUICK_WORK;

/** Where just one more worker is needed, the calling thread is through a scan of cached rows before that has started. */
export function taskOfUnstartedWorker(
  tasks: readonly TaskPlan[],
  { startedCount, threads }: WorkerPool,
): TaskPlan | undefined {
  const last =
    startedCount > 0 && startedCount < threads && tasks.length === startedCount + 1 ? tasks.at(-1) : undefined;
  return last?.pipeline.workPerRow === 1 && last.morsels.every(({ isCached }) => isCached) ? last : undefined;
}
