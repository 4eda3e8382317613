// A stable sort of the rows that one task sees. With a limit it keeps only the best rows so far.
import { heap, withScratch } from '../../columnar/allocator.js';
import { concatBatches, retain } from '../../columnar/concat.js';
import { flatten, gatherBatch, sequence } from '../../columnar/select.js';
import { compareBytes } from '../../columnar/text-set.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch, FlatVector, Vector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import { comparatorOf, compareDoubles } from '../../core/values.js';
import type { Column, SortKey } from '../../logical/expression.js';
import type { SortExec } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import type { Step, TaskContext } from '../task-context.js';
import { emitInBatches } from './emit.js';

export type RowComparator = (a: number, b: number) => number;

function presentComparator(vector: FlatVector, type: DataType): RowComparator {
  if (vector.form === 'number') return (a, b) => compareDoubles(vector.values[a], vector.values[b]);
  if (vector.form === 'text') {
    const { bytes, offsets } = vector;
    return (a, b) => compareBytes(bytes, offsets[a], offsets[a + 1], bytes, offsets[b], offsets[b + 1]);
  }
  const [read, compare] = [readerOf(vector, type), comparatorOf(type)];
  const values = Array.from({ length: vector.length }, (_, row) => read(row));
  return (a, b) => compare(values[a], values[b]);
}

function keyComparator(vector: FlatVector, { expr, ascending, nullsFirst }: SortKey): RowComparator {
  const present = presentComparator(vector, expr.type);
  const directed: RowComparator = ascending ? present : (a, b) => present(b, a);
  const { nulls } = vector;
  return nulls
    ? (a, b) => (nulls[a] || nulls[b] ? (nulls[b] - nulls[a]) * (nullsFirst ? 1 : -1) : directed(a, b))
    : directed;
}

/** Compares rows by the values of their keys. */
export function rowComparator(vectors: readonly Vector[], keys: readonly SortKey[]): RowComparator {
  const comparators = vectors.map((vector, i) => keyComparator(flatten(vector, heap), keys[i]));
  return (a, b) => {
    for (const compare of comparators) {
      const order = compare(a, b);
      if (order !== 0) return order;
    }
    return 0;
  };
}

export function sortStep({ keys, limit }: SortExec, input: readonly Column[], next: Step, task: TaskContext): Step {
  const keysOf = projectionOf(
    keys.map(({ expr }) => expr),
    input,
    task,
  );
  const types = input.map(({ type }) => type);
  let batches: Batch[] = [];
  let heldRows = 0;
  let isCut = false;

  const sorted = () =>
    withScratch(() => {
      const all = concatBatches(batches, types);
      const compare = rowComparator(keysOf(all), keys);
      const rows = sequence(0, all.rowCount, heap);
      // After a cut the best rows come first and in order, and only rows that beat the last of them count.
      const candidates = isCut ? rows.filter((row) => row < limit || compare(row, limit - 1) < 0) : rows;
      return gatherBatch(all, candidates.sort(compare).subarray(0, Math.min(limit, all.rowCount)), heap);
    });

  return {
    push(batch) {
      batches.push(retain(batch));
      heldRows += batch.rowCount;
      if (limit > 0 && heldRows > 2 * limit + 500) [batches, heldRows, isCut] = [[sorted()], limit, true];
      return limit > 0;
    },
    finish() {
      emitInBatches(sorted(), next, task);
      next.finish();
    },
  };
}
