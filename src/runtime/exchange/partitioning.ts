// How the rows of a chunk are shared out among buckets. Rows keep their order within a bucket, or at least among ties.
import { heap } from '../../columnar/allocator.js';
import { concatBatches } from '../../columnar/concat.js';
import { gatherBatch } from '../../columnar/select.js';
import type { Batch } from '../../columnar/vector.js';
import type { Column, Expr, SortKey } from '../../logical/expression.js';
import { hashRows } from '../hashing/key-codes.js';
import { groupByIds } from '../join/join-build.js';
import { projectionOf } from '../kernels/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { rowsBetweenSplitters, sortedRows } from '../sorting/radix-sort.js';

export type Partitioning =
  /** One bucket. With `sampled`, each chunk also gives the values of those keys for a few of its rows. */
  | Readonly<{ kind: 'none'; sampled?: readonly SortKey[] }>
  | Readonly<{ kind: 'hash'; keys: readonly Expr[]; bucketBits: number }>
  /** A bucket for the keys up to each of the sorted splitters, and one for the rest. */
  | Readonly<{ kind: 'range'; keys: readonly SortKey[]; splitters: Batch }>;

/** `rows` lists the rows bucket by bucket; it is absent if they are in that order already. */
export type Buckets = Readonly<{ starts: Int32Array; rows?: Int32Array; sample?: Batch }>;

const ROWS_PER_SAMPLE = 2048;

const exprsOf = (keys: readonly SortKey[]) => keys.map(({ expr }) => expr);
const typesOf = (keys: readonly SortKey[]) => keys.map(({ expr }) => expr.type);
const evenlySpaced = (count: number, length: number) =>
  Int32Array.from({ length: count }, (_, i) => ((i + 1) * length) / (count + 1));

export function partitionerOf(
  partitioning: Partitioning,
  input: readonly Column[],
  task: TaskContext,
): (batch: Batch) => Buckets {
  const exprs =
    partitioning.kind === 'hash'
      ? partitioning.keys
      : exprsOf((partitioning.kind === 'range' ? partitioning.keys : partitioning.sampled) ?? []);
  const project = projectionOf(exprs, input, task);
  const keysOf = (batch: Batch): Batch => ({ rowCount: batch.rowCount, columns: project(batch) });
  return (batch) => {
    const { rowCount } = batch;
    switch (partitioning.kind) {
      case 'none': {
        const { sampled } = partitioning;
        const sample =
          sampled &&
          concatBatches(
            [keysOf(gatherBatch(batch, evenlySpaced(Math.ceil(rowCount / ROWS_PER_SAMPLE), rowCount), heap))],
            typesOf(sampled),
          );
        return { starts: Int32Array.of(0, rowCount), sample };
      }
      case 'hash': {
        const buckets = hashRows(
          project(batch),
          exprs.map(({ type }) => type),
          rowCount,
        );
        const shift = 32 - partitioning.bucketBits;
        for (let row = 0; row < rowCount; row++) buckets[row] >>>= shift;
        return groupByIds(buckets, 2 ** partitioning.bucketBits);
      }
      case 'range': {
        const { keys, splitters } = partitioning;
        return rowsBetweenSplitters(
          concatBatches([keysOf(batch), splitters], typesOf(keys)).columns,
          keys,
          rowCount,
          splitters.rowCount,
        );
      }
    }
  };
}

/** Cuts the sampled keys into ranges of about equal size. */
export function splittersOf(samples: readonly Batch[], keys: readonly SortKey[], bucketCount: number): Batch {
  const all = concatBatches(samples, typesOf(keys));
  const order = sortedRows(all.columns, keys, all.rowCount);
  return concatBatches(
    [
      gatherBatch(
        all,
        evenlySpaced(bucketCount - 1, all.rowCount).map((place) => order[place]),
        heap,
      ),
    ],
    typesOf(keys),
  );
}
