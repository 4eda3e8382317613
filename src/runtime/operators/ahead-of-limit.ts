// A step evaluates a whole batch at once, though a LIMIT after it may want only the first rows.

import { withScratch } from '../../columnar/allocator.js';
import { sliceBatch } from '../../columnar/select.js';
import type { Batch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import type { Step } from '../pipeline/task-context.js';

/**
 * Wraps a step so that it fails only on a row that is still wanted. When a batch fails before any of it has been
 * passed on, its halves are tried one after the other, until the LIMIT has enough or a single row fails.
 */
export function aheadOfLimit(create: (next: Step) => Step, next: Step): Step {
  let passedCount = 0;
  const step = create({
    push(batch) {
      passedCount++;
      return next.push(batch);
    },
    finish: () => next.finish(),
  });
  function push(batch: Batch): boolean {
    const passedBefore = passedCount;
    try {
      return withScratch(() => step.push(batch));
    } catch (error) {
      if (!(error instanceof SqlError) || batch.rowCount === 1 || passedCount > passedBefore) throw error;
    }
    const half = batch.rowCount >> 1;
    return push(sliceBatch(batch, 0, half)) && push(sliceBatch(batch, half, batch.rowCount));
  }
  return { push, finish: () => step.finish() };
}
