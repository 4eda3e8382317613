// Gives a query's rows a batch at a time. What its tasks have made ahead of the consumer waits in the pool or in files.
import { setImmediate } from 'node:timers/promises';
import { concatBatches } from '../columnar/concat.js';
import type { Batch, LentBatch } from '../columnar/vector.js';
import { cancelled } from '../core/errors.js';
import { removeFile } from '../storage/block-files.js';
import { allIn, readBuckets } from './exchange/chunks.js';
import { streamedPartLimit } from './memory/result-limit.js';
import type { BoundQuery } from './pipeline/scans.js';
import { pipelinesOf } from './run-plan.js';
import type { Execution } from './scheduler/execution.js';
import { streamStage } from './scheduler/stage.js';

/** For a consumer that wants copies, a task sends this much with its answer, which is the quickest way. */
const MAX_SENT_BYTES = 16 << 20;

async function* streamed(
  bound: BoundQuery,
  execution: Execution,
  maxSentBytes: number,
  takesAll: boolean,
): AsyncGenerator<LentBatch> {
  await execution.pause();
  const pipelines = await pipelinesOf(bound, execution);
  const limit = streamedPartLimit(pipelines, execution);
  const sink = { kind: 'stream', input: bound.query.root.output, limit, maxSentBytes } as const;
  for await (const { output, free } of streamStage(pipelines, sink, execution, takesAll)) {
    // The loop is one user of the task's memory, and each batch that is lent is another.
    let userCount = 1;
    const release = () => {
      if (--userCount === 0) free();
    };
    for (const part of output) {
      if (!('starts' in part)) {
        yield part;
        continue;
      }
      // Copying or reading a chunk takes a while, and the consumer may never wait for anything.
      if (output.length > 1) await setImmediate();
      if (execution.isCancelled) throw cancelled();
      if (part.path !== undefined) {
        for (const batch of readBuckets(allIn([part]))) {
          await setImmediate();
          yield batch;
        }
        // Removing all of a task's files at once would stall the event loop.
        removeFile(part.path);
      } else {
        userCount++;
        yield { ...part.batch, release };
      }
    }
    release();
  }
}

/** Workers can read these batches without a copy. One that is not released stays until the execution ends. */
export const lendBatches = (bound: BoundQuery, execution: Execution) => streamed(bound, execution, 0, true);

/** The batches are copies, which outlive the execution. A consumer that `takesAll` gets every thread from the start. */
export async function* streamBatches(bound: BoundQuery, execution: Execution, takesAll = false): AsyncGenerator<Batch> {
  const types = bound.query.root.output.map(({ type }) => type);
  for await (const batch of streamed(bound, execution, MAX_SENT_BYTES, takesAll)) {
    const copy = batch.release ? concatBatches([batch], types) : batch;
    batch.release?.();
    yield copy;
  }
}
