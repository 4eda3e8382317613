// The window operator. It holds a task's rows, or a segment of them at a time if no call needs its whole partition.
import { arena, byteSize, withScratch } from '../../columnar/allocator.js';
import { retain } from '../../columnar/concat.js';
import { batchPackingOf, packingOf } from '../../columnar/pack.js';
import { slice, sliceBatch } from '../../columnar/select.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import type { Value } from '../../core/values.js';
import type { Column } from '../../logical/expression.js';
import type { WindowExec } from '../../physical/plan.js';
import { emitInBatches } from '../operators/emit.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { continued, isCumulative, reachOf } from './reach.js';
import { SortedRows } from './sorted-rows.js';

const BATCHES_PER_SEGMENT = 16;

export function windowStep({ items }: WindowExec, input: readonly Column[], next: Step, task: TaskContext): Step {
  const calls = items.map(({ expr }) => expr);
  const types = input.map(({ type }) => type);
  const reach = reachOf(calls);
  const segmentRows = task.settings.batchRows * BATCHES_PER_SEGMENT;
  let batches: Batch[] = [];
  let heldRows = 0;
  let maxHeldRows = reach ? segmentRows : Number.POSITIVE_INFINITY;
  /** The first rows held have been given out, and stay for the frames of later ones. */
  let doneRows = 0;
  /** Of the partition that the first new row continues: how many rows came before, and the last one's results. */
  let before: Readonly<{ rowCount: number; results: readonly Value[] }> | undefined;

  /** The rows up to `end`, with their results. */
  function computed(all: Batch, rows: SortedRows, end: number): Batch {
    const fresh = sliceBatch(all, doneRows, end);
    const continuing = Math.min(rows.partitions.ends[doneRows], end) - doneRows;
    let freshRows = fresh === all ? rows : undefined;
    const results = calls.map((call, i): Vector => {
      if (!isCumulative(call)) return slice(rows.compute(call, task), doneRows, end);
      const own = (freshRows ??= new SortedRows(fresh, input, call)).compute(call, task);
      if (!before) return own;
      const head = continued(call, slice(own, 0, continuing), before.results[i], before.rowCount, task);
      return packingOf([head, slice(own, continuing, own.length)], call.type).write(arena);
    });
    const start = rows.partitions.starts[end];
    before =
      start < end
        ? {
            rowCount: start > doneRows ? end - start : (before?.rowCount ?? 0) + end - doneRows,
            results: results.map((vector, i) => readerOf(vector, calls[i].type, 1)(vector.length - 1)),
          }
        : undefined;
    return retain({ ...fresh, columns: [...fresh.columns, ...results] });
  }

  /** Gives out the rows whose results are settled. */
  function flush(isLast: boolean): boolean {
    const all = batches.length === 1 ? batches[0] : batchPackingOf(batches, types).write(arena);
    const rows = new SortedRows(all, input, calls[0]);
    let end = isLast ? all.rowCount : Math.max(0, all.rowCount - Math.max(1, reach!.following));
    if (!isLast && reach!.needsPeers) end = rows.peers().starts[end];
    const output = end > doneRows ? computed(all, rows, end) : undefined;
    task.noteState?.(byteSize(output));
    const firstKept = Math.max(0, Math.max(end, doneRows) - (reach?.preceding ?? 0));
    batches = [sliceBatch(all, firstKept, all.rowCount)];
    heldRows = all.rowCount - firstKept;
    doneRows = Math.max(end, doneRows) - firstKept;
    maxHeldRows = Math.max(segmentRows, heldRows * 2);
    return !output || emitInBatches(output, next, task);
  }

  return {
    push(batch) {
      batches.push(retain(batch));
      heldRows += batch.rowCount;
      return heldRows < maxHeldRows || withScratch(() => flush(false));
    },
    finish() {
      if (heldRows > doneRows) withScratch(() => flush(true));
      next.finish();
    },
  };
}
