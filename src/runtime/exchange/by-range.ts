// The exchange before a sort.

import { type Batch, numberVector } from '../../columnar/vector.js';
import { call } from '../../logical/build.js';
import { type Column, named, passed, type SortKey } from '../../logical/expression.js';
import type { SortExec } from '../../physical/plan.js';
import { append, type Morsel, type Pipeline, pipelineOf, projected } from '../pipeline/pipeline.js';
import type { StepSpec } from '../pipeline/steps.js';
import type { Execution } from '../scheduler/execution.js';
import { rowComparator } from '../sorting/row-comparator.js';
import { allIn, CHUNK_ROWS, GUESSED_COLUMN_BYTES, rowCountIn } from './chunks.js';
import { splittersOf } from './partitioning.js';
import { asOnePartition, bucketMorsel, byChunk, byPartition, MAX_BUCKET_BITS, shuffle } from './shuffle.js';

/** Partitions that follow one another in the order of the keys, so that each can be sorted alone. */
export async function exchangeByRange(
  pipelines: readonly Pipeline[],
  input: readonly Column[],
  keys: readonly SortKey[],
  execution: Execution,
): Promise<Pipeline[]> {
  const sampled = await shuffle(pipelines, input, { kind: 'none', sampled: keys }, execution);
  const bucketCount = Math.min(2 ** MAX_BUCKET_BITS, Math.ceil(rowCountIn(allIn(sampled.chunks)) / CHUNK_ROWS));
  if (bucketCount <= 2) return asOnePartition(sampled);
  const samples = sampled.chunks.map(({ sample }) => sample!);
  const splitters = splittersOf(samples, keys, bucketCount);
  const split = async (rows: Pipeline[], columns: readonly Column[], by: readonly SortKey[], at: Batch) =>
    byPartition(await shuffle(rows, columns, { kind: 'range', keys: by, splitters: at }, execution), bucketCount);
  if (!hasTies(splitters, keys)) return split(byChunk(sampled), input, keys, splitters);

  // One value fills several buckets. Its rows are shared out by the number of their chunk, which keeps their order.
  const number = named(call('spark_partition_id'), 'chunk');
  const numbered = [...input, number.column];
  const finerKeys = [...keys, { expr: number.column, ascending: true, nullsFirst: true }];
  const finerSamples = samples.map(({ rowCount, columns }, i) => ({
    rowCount,
    columns: [...columns, numberVector(new Int32Array(rowCount).fill(i))],
  }));
  const rows = projected(byChunk(sampled), input, [...input.map(passed), number]);
  const parts = await split(rows, numbered, finerKeys, splittersOf(finerSamples, finerKeys, bucketCount));
  return projected(parts, numbered, input.map(passed));
}

function hasTies({ columns, rowCount }: Batch, keys: readonly SortKey[]): boolean {
  const compare = rowComparator(columns, keys);
  return Array.from({ length: rowCount - 1 }, (_, row) => compare(row, row + 1)).includes(0);
}

/** What sorting a row takes beyond its columns. */
const SORT_BYTES_PER_ROW = 16;

/** Sorts each partition. One that is too large for that is cut into ranges, and put together again once they are sorted. */
export async function sortPartitions(
  [partitions]: readonly Pipeline[],
  sort: StepSpec & SortExec,
  execution: Execution,
): Promise<Pipeline[]> {
  const { input, keys } = sort;
  const maxRows = execution.maxTableBytes / (SORT_BYTES_PER_ROW + input.length * GUESSED_COLUMN_BYTES);
  const isLarge = ({ rowCount }: Morsel) => rowCount > Math.max(maxRows, CHUNK_ROWS * 2);
  const sorted = append([{ ...partitions, morsels: partitions.morsels.filter((morsel) => !isLarge(morsel)) }], sort);
  for (const morsel of partitions.morsels.filter(isLarge)) {
    const ranges = await exchangeByRange([{ ...partitions, morsels: [morsel], holdings: [] }], input, keys, execution);
    const { chunks, holding } = await shuffle(append(ranges, sort), input, { kind: 'none' }, execution);
    sorted.push(...pipelineOf([bucketMorsel(allIn(chunks), morsel.partition)], holding));
  }
  return sorted;
}
