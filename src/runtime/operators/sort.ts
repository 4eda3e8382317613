// A stable sort of the rows that one task sees. With a limit it keeps only the best rows so far, and judges the others
// by their keys alone, so that their other columns are never read.

import { arena, tabulate, withScratch } from '../../columnar/allocator.js';
import { retain } from '../../columnar/concat.js';
import { batchPackingOf } from '../../columnar/pack.js';
import { sortedRows } from '../../columnar/radix-sort.js';
import { gatherBatch } from '../../columnar/select.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import type { Value } from '../../core/values.js';
import { call } from '../../logical/build.js';
import type { Column, Expr, SortKey } from '../../logical/expression.js';
import { anyOf, literal } from '../../logical/expression.js';
import type { SortExec } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import { selectionOf } from '../kernels/selection.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { emitInBatches } from './emit.js';

/** Holding this many rows beyond twice the limit is cheaper than sorting them again and again. */
const MIN_SPARE_ROWS = 2000;

/** Holds for every row that comes before one whose first key is `last` or, with `keepsTies`, has the same first key. */
function mayPrecede({ expr, ascending, nullsFirst }: SortKey, last: Expr, keepsTies: boolean): Expr[] {
  if (last.nullable) return nullsFirst ? [call('isnull', expr)] : [];
  const compared = call(`${ascending ? '<' : '>'}${keepsTies ? '=' : ''}`, expr, last);
  return [nullsFirst && expr.nullable ? anyOf([compared, call('isnull', expr)]) : compared];
}

/** With `bound`, other tasks have found enough rows whose first key is no worse than that. */
export type BoundedSort = SortExec & Readonly<{ bound?: Value }>;

export function sortStep(sort: BoundedSort, input: readonly Column[], next: Step, task: TaskContext): Step {
  const { keys, limit, bound } = sort;
  const keysOf = projectionOf(
    keys.map(({ expr }) => expr),
    input,
    task,
  );
  const types = input.map(({ type }) => type);
  const maxHeldRows = 2 * limit + MIN_SPARE_ROWS;
  let batches: Batch[] = [];
  let heldRows = 0;
  let contenders: ReturnType<typeof selectionOf> | undefined;

  const bestRowsOf = (batch: Batch) => sortedRows(keysOf(batch), keys, batch.rowCount, limit);

  function sorted(): Batch {
    const packing = batchPackingOf(batches, types);
    task.noteState?.(packing.byteCount * 2);
    const all = packing.write(arena);
    return withScratch(() => gatherBatch(all, bestRowsOf(all), arena));
  }

  /** Conditions for the rows that may come before the last of `best`. */
  function rivalsOf(best: Batch, keepsTies: boolean): Expr[] {
    const { type } = keys[0].expr;
    const last = withScratch(() => readerOf(keysOf(best)[0], type, 1)(best.rowCount - 1));
    return mayPrecede(keys[0], literal(last, type), keepsTies);
  }

  function admitOnly(conditions: readonly Expr[]): void {
    contenders = selectionOf(conditions, input, task);
    task.scan?.noteBound(sort, conditions);
  }

  /** The best rows of a sample from all over the batch rule out most of it, also where it arrives in the worst order. */
  function bestOf(batch: Batch): Batch {
    const sampleSize = Math.ceil(Math.sqrt(batch.rowCount * limit));
    const sample = gatherBatch(
      batch,
      tabulate(Int32Array, sampleSize, (i) => (i * batch.rowCount) / sampleSize),
    );
    const rows = selectionOf(rivalsOf(gatherBatch(sample, bestRowsOf(sample)), true), input, task)(batch);
    const rivals = rows ? gatherBatch(batch, rows) : batch;
    return gatherBatch(rivals, bestRowsOf(rivals));
  }

  function cut(): void {
    const best = batchPackingOf([sorted()], types).write(arena);
    batches = [best];
    heldRows = limit;
    // A later row that ties on the only key comes after those that are held.
    admitOnly(rivalsOf(best, keys.length > 1));
  }

  if (bound !== undefined) admitOnly(mayPrecede(keys[0], literal(bound, keys[0].expr.type), true));

  return {
    takesAnySize: true,
    push(batch) {
      if (limit === 0) return false;
      task.checkCancelled();
      const rows = contenders?.(batch);
      if (rows?.length === 0) return true;
      const rivals = rows ? gatherBatch(batch, rows) : batch;
      heldRows += rivals.rowCount;
      batches.push(retain(rivals.rowCount > maxHeldRows ? bestOf(rivals) : rivals));
      // A scan of files gains from an early bound.
      if (heldRows > (task.scan && !contenders ? 2 * limit : maxHeldRows)) cut();
      return true;
    },
    finish() {
      emitInBatches(sorted(), next, task);
      next.finish();
    },
  };
}
