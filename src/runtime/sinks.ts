// The ends of pipelines: what a task makes of its rows.
import { heap, withScratch } from '../columnar/allocator.js';
import { concatBatches, retain } from '../columnar/concat.js';
import { gatherBatch } from '../columnar/select.js';
import type { Batch } from '../columnar/vector.js';
import type { Column } from '../logical/expression.js';
import type { HashJoin } from '../physical/plan.js';
import { type BlockDestination, storeBlock, type WrittenBlock } from '../storage/block-writer.js';
import { hashRows } from './hashing/key-codes.js';
import { positionsOf } from './kernels/expression.js';
import { buildJoinTable, groupByIds, type JoinTable } from './operators/join-build.js';
import type { Step, TaskContext } from './task-context.js';

const BUCKET_BITS = 6;
export const BUCKET_COUNT = 1 << BUCKET_BITS;
/** Rows are passed between stages in chunks of about this many. */
export const CHUNK_ROWS = 128 * 1024;

/** Bucket b has the rows from `starts[b]` up to `starts[b + 1]`. */
export type BucketedChunk = Readonly<{ batch: Batch; starts: Int32Array }>;

type Sinks = {
  /** Copied out of the pool, for the caller. */
  result: { spec: unknown; output: Batch[] };
  chunks: { spec: unknown; output: Batch[] };
  buckets: { spec: { keys: readonly Column[] }; output: BucketedChunk[] };
  joinTable: { spec: { join: HashJoin }; output: JoinTable };
  block: { spec: { destination: BlockDestination }; output: WrittenBlock };
};

export type SinkKind = keyof Sinks;
export type SinkSpec = {
  [K in SinkKind]: Readonly<{ kind: K; input: readonly Column[] } & Sinks[K]['spec']>;
}[SinkKind];
export type SinkOutput<K extends SinkKind> = Sinks[K]['output'];

export interface SinkContext extends TaskContext {
  /** Room in the cache for a block, if the store has it. */
  admit(byteCount: number): Uint8Array | undefined;
}

function bucketed(batch: Batch, keys: readonly Column[], input: readonly Column[]): BucketedChunk {
  const vectors = keys.map(({ id }) => batch.columns[positionsOf(input).get(id)!]);
  const buckets = withScratch(() =>
    hashRows(
      vectors,
      keys.map(({ type }) => type),
      batch.rowCount,
    ),
  );
  for (let row = 0; row < buckets.length; row++) buckets[row] >>>= 32 - BUCKET_BITS;
  const { starts, rows } = groupByIds(buckets, BUCKET_COUNT);
  return {
    batch: concatBatches(
      [gatherBatch(batch, rows, heap)],
      input.map(({ type }) => type),
    ),
    starts,
  };
}

/** Holds batches, and hands them to `flush` whenever they reach `flushRows`, and at the end. */
function holding(flushRows: number, flush: (batches: Batch[]) => void): Step {
  let held: Batch[] = [];
  let heldRows = 0;
  const finish = () => {
    flush(held);
    [held, heldRows] = [[], 0];
  };
  return {
    push(batch) {
      held.push(retain(batch));
      heldRows += batch.rowCount;
      if (heldRows >= flushRows) finish();
      return true;
    },
    finish,
  };
}

export function createSink(spec: SinkSpec, task: SinkContext): Step & { output(): unknown } {
  const types = spec.input.map(({ type }) => type);
  const chunks: unknown[] = [];
  const inChunks = (convert: (batch: Batch) => unknown) => ({
    ...holding(CHUNK_ROWS, (batches) => batches.length > 0 && chunks.push(convert(concatBatches(batches, types)))),
    output: () => chunks,
  });
  const asWhole = (convert: (batches: Batch[]) => unknown) => ({
    ...holding(Number.POSITIVE_INFINITY, (batches) => chunks.push(convert(batches))),
    output: () => chunks[0],
  });
  switch (spec.kind) {
    case 'result':
      return inChunks((batch) => batch);
    case 'chunks':
      return inChunks((batch) => task.publish(batch));
    case 'buckets':
      return inChunks((batch) => task.publish(bucketed(batch, spec.keys, spec.input)));
    case 'joinTable':
      return asWhole((batches) => task.publish(buildJoinTable(spec.join, spec.input, batches, task)));
    case 'block':
      return asWhole((batches) => storeBlock(batches, types, spec.destination, task.admit));
  }
}
