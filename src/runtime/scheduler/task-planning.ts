import type { Extent } from '../../columnar/pool.js';
import type { Holding } from '../memory/holding.js';
import { type Morsel, type Pipeline, rowCountOf, weightOf, workOf } from '../pipeline/pipeline.js';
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

const MORSELS_PER_TASK = 8;
/** Cached morsels that need no decoding are quick, so that the wait between two tasks would count. */
const QUICK_MORSELS_PER_TASK = 32;
/** A worker that has run before has compiled the loops that read files, which the calling thread would have to do again. */
const INLINE_SHARE_BESIDE_WARM_WORKER = 0.1;
/** Rows in memory need no decoding, and a filter at the start drops most of them in a nanosecond each. */
const INLINE_SHARE_IN_MEMORY = 2;
const INLINE_SHARE_OF_FILTERED = 12;
/** Opening a morsel takes as long as this many rows. */
const OPENING_WORK = 2000;
const ORDINARY_COLUMNS = 32;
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

/** At most `count` runs of about equal work. A table's newest morsels are often far smaller than its others. */
function evenRuns(morsels: readonly Morsel[], count: number): Morsel[][] {
  const workOfMorsel = (morsel: Morsel) => weightOf(morsel) + OPENING_WORK;
  const runWork = morsels.reduce((sum, morsel) => sum + workOfMorsel(morsel), 0) / count;
  const runs: Morsel[][] = [];
  let workBefore = 0;
  let lastPlace = -1;
  for (const morsel of morsels) {
    // A morsel goes to the run in which its middle lies.
    const place = Math.floor((workBefore + workOfMorsel(morsel) / 2) / runWork);
    if (place !== lastPlace) runs.push([]);
    runs.at(-1)!.push(morsel);
    lastPlace = place;
    workBefore += workOfMorsel(morsel);
  }
  return runs;
}

/** A task takes a run of morsels, which saves messages and lets partial aggregates shrink more. */
export function tasksOf(pipeline: Pipeline, threads: number): TaskPlan[] {
  const { morsels } = pipeline;
  const areQuick = morsels.every(({ isCached, isInMemory }) => isCached && isInMemory);
  const perTask = areQuick ? QUICK_MORSELS_PER_TASK : MORSELS_PER_TASK;
  const runs = evenRuns(morsels, Math.ceil(morsels.length / perTask / threads) * threads);
  return runs.flatMap(cutAtExpensive).map((run) => ({ pipeline, morsels: run }));
}

export function streamedTasksOf(pipeline: Pipeline): TaskPlan[] {
  const portion = firstPortionOf(pipeline);
  return pipeline.morsels.map((morsel) => ({ pipeline, morsels: [morsel], portion }));
}

/** A row with very many columns counts as several. */
const widthFactorOf = ({ steps }: Pipeline) =>
  steps.reduce((most, step) => Math.max(most, 'output' in step ? step.output.length / ORDINARY_COLUMNS : 1), 1);

/** How many times `hearth.execution.inlineRows` the pipeline may have on the calling thread. */
function inlineShareOf({ morsels, steps }: Pipeline, { runtime, account }: Execution): number {
  if (!morsels.every(({ isInMemory }) => isInMemory))
    return runtime.workers.hasWarmWorkerFor(account) ? INLINE_SHARE_BESIDE_WARM_WORKER : 1;
  const first = steps.find(({ kind }) => kind !== 'Meter');
  return first?.kind === 'Filter' || first?.kind === 'KeyFilter' ? INLINE_SHARE_OF_FILTERED : INLINE_SHARE_IN_MEMORY;
}

/** A worker takes 60 ms to start, and half a millisecond to hear from, so small work stays on the calling thread. */
export function isSmall(pipelines: readonly Pipeline[], execution: Execution): boolean {
  const rowsOf = (pipeline: Pipeline) =>
    (workOf(pipeline) * widthFactorOf(pipeline)) / inlineShareOf(pipeline, execution);
  const rowCount = pipelines.reduce((sum, pipeline) => sum + rowsOf(pipeline), 0);
  return rowCount <= execution.settings.get('hearth.execution.inlineRows');
}

/** It is asked for each task, and working it out takes a pass over all morsels of the pipeline. */
const quickness = new WeakMap<Pipeline, boolean>();

export function isQuick({ pipeline }: TaskPlan): boolean {
  if (!quickness.has(pipeline)) quickness.set(pipeline, workOf(pipeline) <= MAX_QUICK_WORK);
  return quickness.get(pipeline)!;
}
