// A stable sort of the rows that one task sees. With a limit it keeps only the best rows so far.
import { heap, withScratch } from '../../columnar/allocator.js';
import { concatBatches, retain } from '../../columnar/concat.js';
import { gatherBatch } from '../../columnar/select.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import { call } from '../../logical/build.js';
import { anyOf, type Column, type Expr, literal, type SortKey } from '../../logical/expression.js';
import type { SortExec } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import { selectionOf } from '../kernels/selection.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { sortedRows } from '../sorting/radix-sort.js';
import { emitInBatches } from './emit.js';

const MIN_ROWS_BETWEEN_CUTS = 2000;

/** Holds for every row that could come before one whose first key is `last`. */
function mayPrecede(
  { expr, ascending, nullsFirst }: SortKey,
  last: Expr,
  isOnlyKey: boolean,
  hasNulls: boolean,
): Expr[] {
  if (last.nullable) return nullsFirst ? [call('isnull', expr)] : [];
  const compared = call(`${ascending ? '<' : '>'}${isOnlyKey ? '' : '='}`, expr, last);
  return [nullsFirst && hasNulls ? anyOf([compared, call('isnull', expr)]) : compared];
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
  let contenders: ReturnType<typeof selectionOf> | undefined;

  const sorted = () =>
    withScratch(() => {
      const all = concatBatches(batches, types);
      return gatherBatch(all, sortedRows(keysOf(all), keys, all.rowCount, limit), heap);
    });

  function cut(): void {
    const best = concatBatches([sorted()], types);
    const { type, nullable } = keys[0].expr;
    const last = literal(
      withScratch(() => readerOf(keysOf(best)[0], type, 1)(limit - 1)),
      type,
    );
    [batches, heldRows, contenders] = [
      [best],
      limit,
      selectionOf(mayPrecede(keys[0], last, keys.length === 1, nullable), input, task),
    ];
  }

  return {
    push(batch) {
      const rows = contenders?.(batch);
      if (rows?.length === 0) return true;
      batches.push(retain(rows ? gatherBatch(batch, rows) : batch));
      heldRows += rows?.length ?? batch.rowCount;
      if (limit > 0 && heldRows > 2 * limit + MIN_ROWS_BETWEEN_CUTS) cut();
      return limit > 0;
    },
    finish() {
      emitInBatches(sorted(), next, task);
      next.finish();
    },
  };
}
