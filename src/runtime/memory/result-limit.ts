// Bounds the rows that tasks hand to the caller, which lie outside the memory budget.
import { byteSize } from '../../columnar/allocator.js';
import type { Batch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import type { Execution } from '../scheduler/execution.js';

/** With `sharedCount` the limit is for all tasks together, and otherwise for each. */
export type ResultLimit = Readonly<{ maxBytes: number; sharedCount?: BigInt64Array }>;

const maxResultBytes = ({ settings }: Execution) =>
  settings.get('spark.driver.maxResultSize') || Number.POSITIVE_INFINITY;

export const wholeResultLimit = (execution: Execution): ResultLimit => ({
  maxBytes: maxResultBytes(execution),
  sharedCount: new BigInt64Array(new SharedArrayBuffer(8)),
});

/** A stream holds the output of two tasks for each thread. */
export function streamedPartLimit(execution: Execution): ResultLimit {
  const { pool, workers } = execution.runtime;
  return { maxBytes: Math.max(maxResultBytes(execution), pool.budgetBytes / (2 * workers.threads)) };
}

export function limitedBy({ maxBytes, sharedCount }: ResultLimit): (batch: Batch) => Batch {
  const count = sharedCount ?? new BigInt64Array(1);
  return (batch) => {
    const byteCount = BigInt(Math.max(byteSize(batch), batch.rowCount));
    if (Atomics.add(count, 0, byteCount) + byteCount <= maxBytes) return batch;
    const size = `${Math.round(maxBytes / 2 ** 20)} MB`;
    throw new SqlError(
      'LIMIT_EXCEEDED.RESULT',
      sharedCount
        ? `The result is larger than ${size}. Read it with stream(), add a LIMIT, or raise spark.driver.maxResultSize.`
        : `One partition of the input gives more than ${size} of rows. Repartition the input, or raise spark.driver.maxResultSize.`,
    );
  };
}
