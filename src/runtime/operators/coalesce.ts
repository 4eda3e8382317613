// Gathers the few rows that a strict filter leaves of each batch, since every later step costs some time for each batch.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { retain } from '../../columnar/concat.js';
import { batchPackingOf } from '../../columnar/pack.js';
import { copiedBytesOfAll } from '../../columnar/sizes.js';
import type { Batch } from '../../columnar/vector.js';
import type { Column } from '../../logical/expression.js';
import type { Step } from '../pipeline/task-context.js';

const MAX_HELD_BATCH_ROWS = 2048;
const MAX_HELD_BATCH_BYTES = 256 << 10;
const FULL_ROWS = 8192;

export function coalescing(input: readonly Column[], next: Step): Step {
  const types = input.map(({ type }) => type);
  let held: Batch[] = [];
  let heldRows = 0;

  function flush(): boolean {
    const batches = held;
    held = [];
    heldRows = 0;
    if (batches.length <= 1) return batches.every((batch) => next.push(batch));
    return withScratch(() => next.push(batchPackingOf(batches, types).write(scratch)));
  }

  return {
    push(batch) {
      if (batch.rowCount > MAX_HELD_BATCH_ROWS || copiedBytesOfAll(batch.columns) > MAX_HELD_BATCH_BYTES)
        return flush() && next.push(batch);
      held.push(retain(batch));
      heldRows += batch.rowCount;
      return heldRows < FULL_ROWS || flush();
    },
    finish() {
      flush();
      next.finish();
    },
  };
}
