import { SqlError } from '../../core/errors.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import type { Execution } from '../scheduler/execution.js';

/** With `sharedCount` the limit is for all tasks together, and otherwise for each. */
export type ResultLimit = Readonly<{ maxBytes: number; sharedCount?: BigInt64Array }>;

const maxResultBytes = ({ settings }: Execution) =>
  settings.get('spark.driver.maxResultSize') || Number.POSITIVE_INFINITY;

export const wholeResultLimit = (execution: Execution): ResultLimit => ({
  maxBytes: maxResultBytes(execution),
  sharedCount: new BigInt64Array(new SharedArrayBuffer(8)),
});

/** A stream holds the output of two tasks for each thread. Only steps that multiply rows could make that endless. */
export function streamedPartLimit(pipelines: readonly Pipeline[], execution: Execution): ResultLimit {
  if (pipelines.every(({ workPerRow }) => workPerRow <= 1)) return { maxBytes: Number.POSITIVE_INFINITY };
  const { pool, workers } = execution.runtime;
  return { maxBytes: Math.max(maxResultBytes(execution), pool.budgetBytes / (2 * workers.threads)) };
}

/** The function takes the size of each further batch, and throws once they are too large together. */
export function limitedBy({ maxBytes, sharedCount }: ResultLimit): (batchBytes: number, rowCount: number) => void {
  const count = sharedCount ?? new BigInt64Array(1);
  return (batchBytes, rowCount) => {
    const byteCount = BigInt(Math.max(batchBytes, rowCount));
    if (Atomics.add(count, 0, byteCount) + byteCount <= maxBytes) return;
    const size = `${Math.round(maxBytes / 2 ** 20)} MB`;
    throw new SqlError(
      'LIMIT_EXCEEDED.RESULT',
      sharedCount
        ? `The result is larger than ${size}. Read it with stream(), add a LIMIT, or raise spark.driver.maxResultSize.`
        : `One partition of the input gives more than ${size} of rows. Repartition the input, or raise spark.driver.maxResultSize.`,
    );
  };
}
