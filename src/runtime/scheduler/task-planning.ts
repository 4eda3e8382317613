import type { Extent } from '../../columnar/pool.js';
import type { FileScan, InMemoryTableScan, PhysicalQuery } from '../../physical/plan.js';
import { allNodesOf } from '../../physical/plan.js';
import type { Holding } from '../memory/holding.js';
import { type Morsel, type Pipeline, rowCountOf, workOf } from '../pipeline/pipeline.js';
import { allowsAnyCuts } from '../pipeline/steps.js';
import type { Execution } from './execution.js';
import { firstPortionOf, type Portion } from './portions.js';

/** `holding` gets what the task leaves for later stages. `admit` answers a block sink's request for room in the cache. */
export type TaskPlan = Readonly<{
  pipeline: Pipeline;
  morsels: readonly Morsel[];
  portion?: Portion;
  holding?: Holding;
  admit?(byteCount: number): Extent | undefined;
}>;

/** Cached morsels are quick, so that the wait between two tasks would count. */
const MORSELS_PER_TASK = 8;
const CACHED_MORSELS_PER_TASK = 32;
/** A worker that has run before has compiled its loops, which the calling thread would have to do again. */
const INLINE_SHARE_BESIDE_WARM_WORKER = 0.02;
/** A query on few cached rows, as a dashboard's on a rollup, would wait longer for workers than its stages run. */
const INLINE_SHARE_IN_MEMORY = 12;
const ORDINARY_COLUMNS = 32;
const MAX_LIGHT_ROWS = 1_000_000;
/** A stage on this many rows takes milliseconds. */
const MAX_QUICK_WORK = 300_000;

const CUTS_PER_THREAD = 3;
const MIN_CUT_ROWS = 8192;

/** Cuts a morsel in memory into smaller ones. It is done once they all are. */
function cutMorsel(morsel: Morsel, count: number): Morsel[] {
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

/** A few morsels of unequal size would leave threads idle, so they are cut into smaller ones of about one size. */
export function balanced(pipeline: Pipeline, threads: number): Pipeline {
  const { morsels, steps, isPartitioned } = pipeline;
  const cutRows = rowCountOf(morsels) / (threads * CUTS_PER_THREAD);
  const canCut =
    threads > 1 &&
    !isPartitioned &&
    cutRows >= MIN_CUT_ROWS &&
    morsels.length < threads * 2 &&
    morsels.every(({ isInMemory, isCached }) => isInMemory && isCached) &&
    steps.every(allowsAnyCuts);
  const cut = (morsel: Morsel) => cutMorsel(morsel, Math.max(1, Math.round(morsel.rowCount / cutRows)));
  return canCut ? { ...pipeline, morsels: morsels.flatMap(cut) } : pipeline;
}

/** An expensive morsel is a run of its own. */
function cutAtExpensive(run: readonly Morsel[]): Morsel[][] {
  const parts: Morsel[][] = [];
  for (const [i, morsel] of run.entries()) {
    if (i === 0 || morsel.isExpensive || run[i - 1].isExpensive) parts.push([]);
    parts.at(-1)!.push(morsel);
  }
  return parts;
}

/** A task takes a run of morsels, which saves messages and lets partial aggregates shrink more. */
export function tasksOf(pipeline: Pipeline, threads: number): TaskPlan[] {
  const { morsels } = pipeline;
  const perTask = morsels.every(({ isCached }) => isCached) ? CACHED_MORSELS_PER_TASK : MORSELS_PER_TASK;
  const wanted = Math.ceil(morsels.length / perTask / threads) * threads;
  const count = Math.min(morsels.length, wanted);
  const boundary = (i: number) => Math.round((i * morsels.length) / count);
  const runs = Array.from({ length: count }, (_, i) => morsels.slice(boundary(i), boundary(i + 1)));
  return runs.flatMap(cutAtExpensive).map((run) => ({ pipeline, morsels: run }));
}

export function streamedTasksOf(pipeline: Pipeline): TaskPlan[] {
  const portion = firstPortionOf(pipeline);
  return pipeline.morsels.map((morsel) => ({ pipeline, morsels: [morsel], portion }));
}

/** A row with very many columns counts as several. */
const widthFactorOf = ({ steps }: Pipeline) =>
  steps.reduce((most, step) => Math.max(most, 'output' in step ? step.output.length / ORDINARY_COLUMNS : 1), 1);

/** A worker takes 60 ms to start, so small work stays on the calling thread. */
export function isSmall(pipelines: readonly Pipeline[], { runtime, account, settings, isLight }: Execution): boolean {
  const work = pipelines.reduce((sum, pipeline) => sum + workOf(pipeline) * widthFactorOf(pipeline), 0);
  const isInMemory = ({ morsels }: Pipeline) => morsels.every((morsel) => morsel.isInMemory);
  let share = 1;
  if (isLight && pipelines.every(isInMemory)) share = INLINE_SHARE_IN_MEMORY;
  else if (!isLight && runtime.workers.hasWarmWorkerFor(account)) share = INLINE_SHARE_BESIDE_WARM_WORKER;
  return work <= settings.get('hearth.execution.inlineRows') * share;
}

/** It is asked for each task, and working it out takes a pass over all morsels of the pipeline. */
const quickness = new WeakMap<Pipeline, boolean>();

export function isQuick({ pipeline }: TaskPlan): boolean {
  if (!quickness.has(pipeline)) quickness.set(pipeline, workOf(pipeline) <= MAX_QUICK_WORK);
  return quickness.get(pipeline)!;
}

/** Whether a query reads cached relations, and few rows in all. */
export function readsFewCachedRows(query: PhysicalQuery): boolean {
  const scans = allNodesOf(query).filter((node) => node.kind === 'FileScan' || node.kind === 'InMemoryTableScan');
  const rowsOf = (scan: FileScan | InMemoryTableScan) =>
    (scan.kind === 'FileScan' ? scan.table : scan.relation).statistics().rowCount;
  return (
    scans.some(({ kind }) => kind === 'InMemoryTableScan') &&
    scans.reduce((sum, scan) => sum + rowsOf(scan), 0) <= MAX_LIGHT_ROWS
  );
}
