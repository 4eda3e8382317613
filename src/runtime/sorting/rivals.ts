// Which rows may be among the first few of a sort, going by its first key alone.

import { scratch, tabulate } from '../../columnar/allocator.js';
import { sortedRows } from '../../columnar/radix-sort.js';
import { gatherBatch, pick } from '../../columnar/select.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import { call } from '../../logical/build.js';
import { anyOf, type Column, type Expr, literal, type SortKey } from '../../logical/expression.js';
import { projectionOf } from '../kernels/expression.js';
import { selectionOf } from '../kernels/selection.js';
import type { TaskContext } from '../pipeline/task-context.js';

/** Sorting this many rows beyond twice the limit is cheaper than ruling them out first. */
const MIN_SPARE_ROWS = 2000;

export const maxSortedRowsFor = (limit: number) => 2 * limit + MIN_SPARE_ROWS;

/** Holds for every row that comes before one whose first key is `last` or, with `keepsTies`, has the same first key. */
export function mayPrecede({ expr, ascending, nullsFirst }: SortKey, last: Expr, keepsTies: boolean): Expr[] {
  if (last.nullable) return nullsFirst ? [call('isnull', expr)] : [];
  const compared = call(`${ascending ? '<' : '>'}${keepsTies ? '=' : ''}`, expr, last);
  return [nullsFirst && expr.nullable ? anyOf([compared, call('isnull', expr)]) : compared];
}

/** Rows from all over the batch. Their best ones rule out most of it, also where it arrives in the worst order. */
function sampleOf(batch: Batch, limit: number): Batch {
  const sampleSize = Math.ceil(Math.sqrt(batch.rowCount * limit));
  const rows = tabulate(Int32Array, sampleSize, (i) => (i * batch.rowCount) / sampleSize);
  return gatherBatch(batch, rows);
}

/** Finds rows of batches with at least `limit` rows. They lie in scratch space, and undefined stands for all. */
export class Rivals {
  readonly #keysOf: ReturnType<typeof projectionOf>;

  constructor(
    private readonly key: SortKey,
    private readonly limit: number,
    private readonly input: readonly Column[],
    private readonly task: TaskContext,
  ) {
    this.#keysOf = projectionOf([key.expr], input, task);
  }

  /** The best rows, and some others. */
  roughly(batch: Batch): Int32Array | undefined {
    return this.#asGoodAsBestOf(sampleOf(batch, this.limit), batch);
  }

  /** The best rows, and those that tie with the last of them. */
  exactly(batch: Batch): Int32Array | undefined {
    const rough = batch.rowCount > maxSortedRowsFor(this.limit) ? this.roughly(batch) : undefined;
    if (!rough) return this.#asGoodAsBestOf(batch, batch);
    const remaining = gatherBatch(batch, rough);
    const rows = this.#asGoodAsBestOf(remaining, remaining);
    return rows ? pick(rough, rows, scratch) : rough;
  }

  #asGoodAsBestOf(some: Batch, batch: Batch): Int32Array | undefined {
    const { key, limit } = this;
    const { type } = key.expr;
    const keys = this.#keysOf(some);
    const lastRow = sortedRows(keys, [key], some.rowCount, limit)[limit - 1];
    const last = literal(readerOf(keys[0], type, 1)(lastRow), type);
    return selectionOf(mayPrecede(key, last, true), this.input, this.task)(batch);
  }
}
