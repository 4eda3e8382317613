// Passing rows on in batches.
import { withScratch } from '../../columnar/allocator.js';
import { sliceBatch } from '../../columnar/select.js';
import type { Batch } from '../../columnar/vector.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';

/** Pushes a batch of any size in pieces. Gives false when no more rows are wanted. */
export function emitInBatches(batch: Batch, next: Step, task: TaskContext): boolean {
  const batchRows = next.takesAnySize ? batch.rowCount : task.settings.batchRows;
  for (let start = 0; start < batch.rowCount; start += batchRows) {
    task.checkCancelled();
    if (!withScratch(() => next.push(sliceBatch(batch, start, start + batchRows)))) return false;
  }
  return true;
}

/** A step that holds nothing back. Empty batches go no further. */
export const mapping = (next: Step, map: (batch: Batch) => Batch): Step => ({
  push(batch) {
    const mapped = map(batch);
    return mapped.rowCount === 0 || next.push(mapped);
  },
  finish: () => next.finish(),
});
