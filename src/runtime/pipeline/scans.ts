// The morsels of each kind of leaf.

import type { ColumnStatistics } from '../../columnar/statistics.js';
import { batchOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import type { Column } from '../../logical/expression.js';
import { rangeLength } from '../../logical/plan.js';
import type { CachedRelation, Split } from '../../logical/table.js';
import type { FileScan, InMemoryTableScan, LocalTableScan, PhysicalQuery, RangeScan } from '../../physical/plan.js';
import type { SplitRequest } from '../../sources/read-split.js';
import { CHUNK_ROWS } from '../exchange/chunks.js';
import { type WantedValues, wantedValuesOf } from '../indexes/wanted-values.js';
import type { ColumnFilter } from '../join/join-filters.js';
import { positionsOf } from '../kernels/expression.js';
import type { Execution } from '../scheduler/execution.js';
import type { Morsel, Pipeline } from './pipeline.js';
import { pipelineOf } from './pipeline.js';
import { mayHold, mayLieIn, type PartitionStatistics } from './skipping.js';

/** Says whether a partition must be read. */
export type PartitionTest = (statistics: PartitionStatistics | undefined) => boolean;

/** A morsel, with what is known of its values by column of the relation's schema. */
export type ScanMorsel = Morsel & Readonly<{ statistics?: PartitionStatistics }>;

/** All that the runtime knows of a cached relation. */
export interface ScannableRows {
  /** Rows whose values are not `wanted` may be left out. */
  morsels(
    execution: Execution,
    ordinals: readonly number[],
    isNeeded: PartitionTest,
    wanted: () => readonly WantedValues[],
  ): Promise<ScanMorsel[]>;
}

/** A query that is ready to run: each cached relation that it scans has its rows. */
export type BoundQuery<Rows extends ScannableRows = ScannableRows> = Readonly<{
  query: PhysicalQuery;
  rows: ReadonlyMap<CachedRelation, Rows>;
  /** Set where its steps will fill a cache by partition, so that its partitions must stay those of the driving input. */
  keepsPartitions?: boolean;
}>;

const MAX_RANGE_PARTITIONS = 100_000;

export function partitionTest(
  { output, ordinals, filters }: FileScan | InMemoryTableScan,
  joinFilters: readonly ColumnFilter[],
): PartitionTest {
  const ordinalOf = ({ id }: Column) => ordinals[positionsOf(output).get(id)!];
  let test: ReturnType<typeof mayHold> | undefined;
  return (statistics) =>
    !statistics ||
    (joinFilters.every(({ column, bitmap }) => mayLieIn(bitmap, statistics[ordinalOf(column)])) &&
      (test ??= mayHold(filters, ordinalOf))(statistics));
}

export const wantedValuesIn = (
  { output, ordinals, filters }: InMemoryTableScan,
  joinFilters: readonly ColumnFilter[],
) => wantedValuesOf(filters, joinFilters, ({ id }) => ordinals[positionsOf(output).get(id)!]);

export function scanPipelineOf(
  { output, ordinals }: FileScan | InMemoryTableScan,
  morsels: readonly ScanMorsel[],
): Pipeline[] {
  const ordinalOf = ({ id }: Column) => ordinals[positionsOf(output).get(id) ?? -1];
  return pipelineOf(
    morsels.map((morsel) => ({ ...morsel, statisticsOf: (column) => morsel.statistics?.[ordinalOf(column)] })),
  );
}

export const morselOf = (batches: readonly Batch[], partition = 0): Morsel => ({
  partition,
  rowCount: batches.reduce((sum, batch) => sum + batch.rowCount, 0),
  isInMemory: true,
  open: () => ({ input: { kind: 'batches', batches } }),
});

export const localMorsel = ({ rows, output }: LocalTableScan) =>
  morselOf([
    batchOf(
      rows,
      output.map(({ type }) => type),
    ),
  ]);

export const rangePartitionCount = (range: RangeScan) =>
  Math.min(MAX_RANGE_PARTITIONS, range.partitionCount ?? Math.ceil(rangeLength(range) / CHUNK_ROWS));

export function rangeMorsels(range: RangeScan): Morsel[] {
  const count = rangePartitionCount(range);
  const boundary = (i: number) => (BigInt(rangeLength(range)) * BigInt(i)) / BigInt(count);
  return Array.from({ length: count }, (_, partition) => {
    const rowCount = Number(boundary(partition + 1) - boundary(partition));
    const first = range.start + boundary(partition) * range.step;
    return {
      partition,
      rowCount,
      open: () => ({ input: { kind: 'range', first, step: range.step, rowCount, hasColumn: range.output.length > 0 } }),
    };
  });
}

export function fileMorsels({ table, ordinals, neededTypes }: FileScan, isNeeded: PartitionTest): ScanMorsel[] {
  const { format, options, schema, partitionColumnCount } = table;
  const requestFor = (split: Split): SplitRequest => {
    // Only what the task can use is sent to its thread.
    const statistics: (ColumnStatistics | undefined)[] = [];
    for (const ordinal of ordinals) statistics[ordinal] = split.statistics?.[ordinal];
    return { format, options, schema, partitionColumnCount, ordinals, neededTypes, split: { ...split, statistics } };
  };
  return table.splits.flatMap((split, partition): ScanMorsel[] => {
    const { rowCount, statistics } = split;
    const open = () => ({ input: { kind: 'file', request: requestFor(split) } as const });
    // Whole pages are decoded, however few of their rows are selected.
    const weight = split.selection?.storedRowCount;
    return isNeeded(statistics) ? [{ partition, rowCount, weight, statistics, open }] : [];
  });
}
