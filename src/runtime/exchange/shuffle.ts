import type { Column, Expr } from '../../logical/expression.js';
import { isDeterministic } from '../../logical/properties.js';
import { expressionsOfNode } from '../../physical/expressions.js';
import type { Holding } from '../memory/holding.js';
import { asOneMorsel } from '../pipeline/joined-morsels.js';
import { type Morsel, type Pipeline, pipelineOf, sourceRowsOf } from '../pipeline/pipeline.js';
import type { StepSpec } from '../pipeline/steps.js';
import { allowsAnyCuts } from '../pipeline/steps.js';
import type { Execution } from '../scheduler/execution.js';
import { collectStage } from '../scheduler/stage.js';
import { balanced, isSmall } from '../scheduler/task-planning.js';
import { allIn, type BucketRange, type Chunk, rowCountIn, weightIn } from './chunks.js';
import type { Partitioning } from './partitioning.js';

export type Shuffled = Readonly<{ chunks: readonly Chunk[]; holding: Holding }>;

/** A partition of this size has a hash table that fits the processor's cache. */
const PARTITION_ROWS = 32 * 1024;
export const MIN_BUCKET_BITS = 6;
export const MAX_BUCKET_BITS = 9;
const ROWS_PER_BUCKET = 256 * 1024;
/** One task is left to do more than this only where it cannot be helped. */
const MAX_UNSHUFFLED_ROWS = 500_000;

export async function shuffle(
  pipelines: readonly Pipeline[],
  input: readonly Column[],
  partitioning: Partitioning,
  execution: Execution,
): Promise<Shuffled> {
  const holding = execution.newHolding();
  const even = pipelines.map((pipeline) => balanced(pipeline, execution.runtime.workers.threads));
  return {
    chunks: (await collectStage(even, { kind: 'buckets', input, partitioning }, execution, { holding })).flat(),
    holding,
  };
}

export const bucketMorsel = (range: BucketRange, partition: number): Morsel => ({
  partition,
  rowCount: rowCountIn(range),
  weight: weightIn(range),
  isInMemory: range.chunks.every(({ path }) => path === undefined),
  open: () => ({ input: { kind: 'buckets', range } }),
});

/** For rows that were shuffled into one bucket: a morsel per chunk. */
export const chunkMorselsOf = (chunks: readonly Chunk[]) => chunks.map((chunk, i) => bucketMorsel(allIn([chunk]), i));
export const byChunk = ({ chunks, holding }: Shuffled) => pipelineOf(chunkMorselsOf(chunks), holding);
export const asOnePartition = ({ chunks, holding }: Shuffled) => pipelineOf([bucketMorsel(allIn(chunks), 0)], holding);

/** Joins neighbouring buckets until they have `minRows`. */
export function bucketRanges(chunks: readonly Chunk[], bucketCount: number, minRows: number): BucketRange[] {
  const ranges: BucketRange[] = [];
  for (let first = 0, end = 1; end <= bucketCount; end++) {
    if (end < bucketCount && weightIn({ chunks, first, end }) < minRows) continue;
    ranges.push({ chunks, first, end });
    first = end;
  }
  return ranges;
}

export const byPartition = ({ chunks, holding }: Shuffled, bucketCount: number): Pipeline[] =>
  pipelineOf(bucketRanges(chunks, bucketCount, PARTITION_ROWS).map(bucketMorsel), holding).map((pipeline) => ({
    ...pipeline,
    isPartitioned: true,
  }));

/** The pipeline that has all the rows in one small morsel, if there is one. Those need not move. */
export function alreadyTogether(pipelines: readonly Pipeline[]): Pipeline[] | undefined {
  const filled = pipelines.filter(({ morsels }) => morsels.length > 0);
  const [only] = filled;
  const rowCount = only && only.morsels[0].rowCount * (Number.isFinite(only.workPerRow) ? only.workPerRow : 1);
  return filled.length === 1 && only.morsels.length === 1 && rowCount <= MAX_UNSHUFFLED_ROWS ? filled : undefined;
}

/** Few cached rows are quicker through all their steps in one task than through the stages of an exchange. */
export function inOneTask(pipelines: readonly Pipeline[], execution: Execution): Pipeline[] | undefined {
  const filled = pipelines.filter(({ morsels }) => morsels.length > 0);
  if (filled.length !== 1) return undefined;
  const [pipeline] = filled;
  const { morsels, steps, isPartitioned } = pipeline;
  const ignoresPartitions = (step: StepSpec) =>
    allowsAnyCuts(step) || (step.kind === 'Sort' && expressionsOfNode(step).every(isDeterministic));
  const applies =
    !isPartitioned &&
    morsels.every(({ isCached, isInMemory }) => isCached && isInMemory) &&
    steps.every(ignoresPartitions) &&
    isSmall(filled, execution);
  return applies ? [{ ...pipeline, morsels: [asOneMorsel(morsels)] }] : undefined;
}

export const bucketBitsFor = (rowCount: number) =>
  Math.max(MIN_BUCKET_BITS, Math.min(MAX_BUCKET_BITS, Math.ceil(Math.log2(rowCount / ROWS_PER_BUCKET))));

export async function exchangeByHash(
  pipelines: readonly Pipeline[],
  input: readonly Column[],
  keys: readonly Expr[],
  execution: Execution,
): Promise<Pipeline[]> {
  if (keys.length === 0) return asOnePartition(await shuffle(pipelines, input, { kind: 'none' }, execution));
  const bucketBits = bucketBitsFor(sourceRowsOf(pipelines));
  return byPartition(await shuffle(pipelines, input, { kind: 'hash', keys, bucketBits }, execution), 2 ** bucketBits);
}
