// How the rows of a chunk are shared out among buckets. Rows keep their order within a bucket, or at least among ties.
import { arena, scratch, withScratch } from '../../columnar/allocator.js';
import { concatBatches } from '../../columnar/concat.js';
import { rowsBetweenSplitters, sortedRows } from '../../columnar/radix-sort.js';
import { hashRows } from '../../columnar/row-hashes.js';
import { gatherBatch, scatter, sequence } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Batch } from '../../columnar/vector.js';
import type { Column, Expr, SortKey } from '../../logical/expression.js';
import { placesByIds } from '../hashing/ids.js';
import { projectionOf } from '../kernels/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';

export type Partitioning =
  /** One bucket. With `sampled`, each chunk also gives the values of those keys for a few of its rows. */
  | Readonly<{ kind: 'none'; sampled?: readonly SortKey[] }>
  | Readonly<{ kind: 'hash'; keys: readonly Expr[]; bucketBits: number }>
  /** A bucket for the keys up to each of the sorted splitters, and one for the rest. */
  | Readonly<{ kind: 'range'; keys: readonly SortKey[]; splitters: Batch }>;

/** `places` has each row's place once the rows are in the order of their buckets. It is absent if they are already. */
export type Buckets = Readonly<{ starts: Int32Array; places?: Int32Array; sample?: Batch }>;

const ROWS_PER_SAMPLE = 2048;

const exprsOf = (keys: readonly SortKey[]) => keys.map(({ expr }) => expr);
const typesOf = (keys: readonly SortKey[]) => keys.map(({ expr }) => expr.type);
const evenlySpaced = (count: number, length: number) =>
  Int32Array.from({ length: count }, (_, i) => ((i + 1) * length) / (count + 1));

export function keyExpressionsOf(partitioning: Partitioning): readonly Expr[] {
  if (partitioning.kind === 'hash') return partitioning.keys;
  return exprsOf((partitioning.kind === 'range' ? partitioning.keys : partitioning.sampled) ?? []);
}

function keepHighBits(start: number, end: number, _: number, hashes: Int32Array, shift: number): number {
  for (let row = start; row < end; row++) hashes[row] >>>= shift;
  return 0;
}

/** The function takes the batches of one chunk. */
export function partitionerOf(
  partitioning: Partitioning,
  input: readonly Column[],
  task: TaskContext,
): (batches: readonly Batch[]) => Buckets {
  const exprs = keyExpressionsOf(partitioning);
  const types = exprs.map(({ type }) => type);
  const project = projectionOf(exprs, input, task);
  const keysOf = (batch: Batch): Batch => ({ rowCount: batch.rowCount, columns: project(batch) });

  function sampleOf(batches: readonly Batch[]): Batch {
    const picked = batches.map((batch) =>
      keysOf(gatherBatch(batch, evenlySpaced(Math.ceil(batch.rowCount / ROWS_PER_SAMPLE), batch.rowCount))),
    );
    return concatBatches(picked, types);
  }

  function byHash(batches: readonly Batch[], rowCount: number, bucketBits: number): Buckets {
    const buckets = scratch.allocate(Int32Array, rowCount);
    let done = 0;
    for (const batch of batches) {
      withScratch(() => buckets.set(hashRows(project(batch), types, batch.rowCount), done));
      done += batch.rowCount;
    }
    inSlices(keepHighBits, rowCount, buckets, 32 - bucketBits);
    return placesByIds(buckets, 2 ** bucketBits);
  }

  function byRange(batches: readonly Batch[], rowCount: number, keys: readonly SortKey[], splitters: Batch): Buckets {
    const { columns } = concatBatches([...batches.map(keysOf), splitters], types);
    const { starts, rows } = rowsBetweenSplitters(columns, keys, rowCount, splitters.rowCount);
    const places = scratch.allocate(Int32Array, rowCount);
    scatter(sequence(0, rowCount, scratch), rows, places);
    return { starts, places };
  }

  return (batches) => {
    const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
    switch (partitioning.kind) {
      case 'none':
        return { starts: Int32Array.of(0, rowCount), sample: partitioning.sampled && sampleOf(batches) };
      case 'hash':
        return byHash(batches, rowCount, partitioning.bucketBits);
      case 'range':
        return byRange(batches, rowCount, partitioning.keys, partitioning.splitters);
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
        arena,
      ),
    ],
    typesOf(keys),
  );
}
