// Filter, Project and Limit.
import { scratch, withScratch } from '../../columnar/allocator.js';
import { gather, sliceBatch } from '../../columnar/select.js';
import type { Batch } from '../../columnar/vector.js';
import { type Column, conjunctsOf } from '../../logical/expression.js';
import type { FilterExec, LimitExec, ProjectExec } from '../../physical/plan.js';
import { Program, positionsOf, projectionOf } from '../kernels/expression.js';
import { type PlacedKeyFilter, selectionOf } from '../kernels/selection.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { emitInBatches } from './emit.js';

/** A filter tests several batches' worth at once, so that the few rows that pass still make batches of a useful size. */
const BATCHES_AT_ONCE = 4;

export function filterStep(
  { condition, output }: Pick<FilterExec, 'condition' | 'output'>,
  keyFilters: readonly PlacedKeyFilter[],
  input: readonly Column[],
  next: Step,
  task: TaskContext,
): Step {
  const select = selectionOf(conjunctsOf(condition), input, task, keyFilters);
  const kept = output.map(({ id }) => positionsOf(input).get(id)!);
  const { batchRows } = task.settings;
  function filter(batch: Batch): boolean {
    const rows = select(batch);
    const columns = kept.map((position) => batch.columns[position]);
    if (!rows || rows.length === batch.rowCount)
      return emitInBatches({ rowCount: batch.rowCount, columns }, next, task);
    const pieceRows = Math.ceil(rows.length / Math.ceil(rows.length / batchRows));
    for (let start = 0; start < rows.length; start += pieceRows) {
      const piece = rows.subarray(start, start + pieceRows);
      if (!withScratch(() => next.push({ rowCount: piece.length, columns: gather(columns, piece) }))) return false;
    }
    return true;
  }
  return {
    takesAnySize: true,
    push(batch) {
      for (let start = 0; start < batch.rowCount; start += batchRows * BATCHES_AT_ONCE) {
        task.checkCancelled();
        if (!withScratch(() => filter(sliceBatch(batch, start, start + batchRows * BATCHES_AT_ONCE)))) return false;
      }
      return true;
    },
    finish: () => next.finish(),
  };
}

export function projectStep({ items }: ProjectExec, input: readonly Column[], next: Step, task: TaskContext): Step {
  const exprs = items.map(({ expr }) => expr);
  if (exprs.every(({ kind }) => kind === 'Column')) {
    const columnsOf = projectionOf(exprs, input, task);
    return {
      push: (batch) => next.push({ rowCount: batch.rowCount, columns: columnsOf(batch) }),
      finish: () => next.finish(),
    };
  }
  const program = new Program(exprs, input, task);
  return {
    push(batch) {
      // A plan may have a thousand of these in a row, so each adds just one call to the stack.
      for (let row = 0; row < batch.rowCount; ) {
        const mark = scratch.usedBytes;
        const piece = program.evaluate(batch, row);
        if (!next.push(piece)) return false;
        scratch.usedBytes = mark;
        row += piece.rowCount;
      }
      return true;
    },
    finish: () => next.finish(),
  };
}

export function limitStep({ limit, offset }: LimitExec, next: Step): Step {
  let seen = 0;
  return {
    push(batch) {
      const start = Math.max(offset - seen, 0);
      const end = Math.min(offset + limit - seen, batch.rowCount);
      seen += batch.rowCount;
      return (start >= end || next.push(sliceBatch(batch, start, end))) && seen < offset + limit;
    },
    finish: () => next.finish(),
  };
}
