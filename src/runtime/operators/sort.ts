// A stable sort of the rows that one task sees. With a limit it keeps only the best rows so far, and judges the others
// by their keys alone, so that their other columns are never read.

import { arena, withScratch } from '../../columnar/allocator.js';
import { retain } from '../../columnar/concat.js';
import { batchPackingOf } from '../../columnar/pack.js';
import { sortedRows } from '../../columnar/radix-sort.js';
import { gatherBatch } from '../../columnar/select.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import type { Value } from '../../core/values.js';
import { type Column, type Expr, literal } from '../../logical/expression.js';
import type { SortExec } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import { selectionOf } from '../kernels/selection.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { maxSortedRowsFor, mayPrecede, Rivals } from '../sorting/rivals.js';
import { emitInBatches } from './emit.js';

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
  const maxHeldRows = maxSortedRowsFor(limit);
  let batches: Batch[] = [];
  let heldRows = 0;
  let contenders: ReturnType<typeof selectionOf> | undefined;

  const bestRowsOf = (batch: Batch) => sortedRows(keysOf(batch), keys, batch.rowCount, limit);

  function packed(): Batch {
    const packing = batchPackingOf(batches, types);
    task.noteState?.(packing.byteCount * 2);
    return packing.write(arena);
  }

  function sorted(): Batch {
    const all = batches.length === 1 ? batches[0] : packed();
    return withScratch(() => gatherBatch(all, bestRowsOf(all), arena));
  }

  function admitOnly(conditions: readonly Expr[]): void {
    contenders = selectionOf(conditions, input, task);
    task.scan?.noteBound(sort, conditions);
  }

  function bestOf(batch: Batch): Batch {
    const rows = new Rivals(keys[0], limit, input, task).roughly(batch);
    const rivals = rows ? gatherBatch(batch, rows) : batch;
    return gatherBatch(rivals, bestRowsOf(rivals));
  }

  function cut(): void {
    const best = batchPackingOf([sorted()], types).write(arena);
    batches = [best];
    heldRows = limit;
    const { type } = keys[0].expr;
    const last = withScratch(() => readerOf(keysOf(best)[0], type, 1)(limit - 1));
    // A later row that ties on the only key comes after those that are held.
    admitOnly(mayPrecede(keys[0], literal(last, type), keys.length > 1));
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
      // A tight bound spares a scan of files the decoding of whole pages, which is worth more sorting.
      const scannedRows = contenders ? 2 * limit : limit;
      if (heldRows >= (task.scan?.isDecoding ? scannedRows : maxHeldRows)) cut();
      return true;
    },
    finish() {
      emitInBatches(sorted(), next, task);
      next.finish();
    },
  };
}
