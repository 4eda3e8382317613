// The ends of pipelines: what a task makes of its rows.

import { type Allocator, arena, BumpAllocator, byteSize, scratch, withScratch } from '../../columnar/allocator.js';
import { concatBatches, retain } from '../../columnar/concat.js';
import { batchPackingOf } from '../../columnar/pack.js';
import { sliceBatch } from '../../columnar/select.js';
import { copiedBytesOfAll } from '../../columnar/sizes.js';
import type { Batch } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import type { Column } from '../../logical/expression.js';
import type { HashJoin } from '../../physical/plan.js';
import { type BlockDestination, storeBlock, type WrittenBlock } from '../../storage/block-writer.js';
import { CHUNK_ROWS, type Chunk, spillChunk } from '../exchange/chunks.js';
import { type Buckets, type Partitioning, partitionerOf } from '../exchange/partitioning.js';
import type { BuildShare, BuiltShare } from '../join/join-build.js';
import { buildJoinShare } from '../join/join-build.js';
import { limitedBy, type ResultLimit } from '../memory/result-limit.js';
import type { Step, TaskContext } from './task-context.js';

type Sinks = {
  /** Copied out of the pool, for the caller. */
  result: { spec: { limit: ResultLimit }; output: Batch[] };
  /** The same up to `maxSentBytes`. The rest waits in the pool or in files until the caller wants it. */
  stream: { spec: { limit: ResultLimit; maxSentBytes: number }; output: (Batch | Chunk)[] };
  /** In memory, where the calling thread can read them. */
  chunks: { spec: unknown; output: Batch[] };
  /** For a later stage. They may be spilled. */
  buckets: { spec: { partitioning: Partitioning }; output: Chunk[] };
  joinTable: { spec: { join: HashJoin; share: BuildShare }; output: BuiltShare };
  block: { spec: { destination: BlockDestination }; output: WrittenBlock };
};

export type SinkKind = keyof Sinks;
export type SinkSpec = {
  [K in SinkKind]: Readonly<{ kind: K; input: readonly Column[] } & Sinks[K]['spec']>;
}[SinkKind];
export type SinkOutput<K extends SinkKind> = Sinks[K]['output'];

/**
 * Gets an extent from the calling thread. For 'rows' the answer may be the path of a file to spill them to,
 * and for 'cache' there may be none.
 */
export type Lease = (byteCount: number, purpose: 'query' | 'rows' | 'cache') => Uint8Array | string | undefined;

/** Less than this is cheaper to copy with a message than to ask the pool for. */
const MIN_POOLED_BYTES = 16 * 1024;

/** Memory that other threads can read until its holding is freed. */
const publicMemory = (byteCount: number, lease: Lease): Allocator =>
  byteCount < MIN_POOLED_BYTES ? arena : new BumpAllocator(lease(byteCount, 'query') as Uint8Array);

function chunkOf(
  batches: readonly Batch[],
  { starts, places, sample }: Buckets,
  types: readonly DataType[],
  lease: Lease,
): Chunk {
  const { byteCount, write } = batchPackingOf(batches, types);
  const granted = byteCount < MIN_POOLED_BYTES ? undefined : lease(byteCount, 'rows');
  if (typeof granted === 'string') return { ...spillChunk(write(scratch, places), starts, types, granted), sample };
  return { batch: write(granted ? new BumpAllocator(granted) : arena, places), starts, byteCount, sample };
}

/** A chunk of very large rows ends at this size. */
const MAX_CHUNK_BYTES = 32 << 20;

/** Smaller arrays are collected while they are young. Larger ones would pile up as garbage on every thread. */
const MAX_STREAMED_CHUNK_BYTES = 6 << 20;

/** Holds batches, and hands them to `flush` whenever they reach `flushRows` or `flushBytes`, and at the end. */
function gathering(flushRows: number, flushBytes: number, flush: (batches: Batch[]) => void): Step {
  let held: Batch[] = [];
  let heldBytes = 0;
  let heldRows = 0;
  const finish = () => {
    withScratch(() => flush(held));
    held = [];
    heldRows = 0;
    heldBytes = 0;
  };
  return {
    takesAnySize: true,
    push(batch) {
      const rowBytes = copiedBytesOfAll(batch.columns) / batch.rowCount;
      const pieceRows = Math.min(flushRows * 2, Math.ceil(flushBytes / (rowBytes + 1)));
      for (let start = 0; start < batch.rowCount; start += pieceRows) {
        const piece = retain(sliceBatch(batch, start, start + pieceRows));
        held.push(piece);
        heldRows += piece.rowCount;
        heldBytes += piece.rowCount * (rowBytes + 1);
        if (heldRows >= flushRows || heldBytes >= flushBytes) finish();
      }
      return true;
    },
    finish,
  };
}

export function createSink(spec: SinkSpec, task: TaskContext, lease: Lease): Step & { output(): unknown } {
  const types = spec.input.map(({ type }) => type);
  const outputs: unknown[] = [];
  const chunkBytes = spec.kind === 'stream' ? MAX_STREAMED_CHUNK_BYTES : MAX_CHUNK_BYTES;
  const inChunks = (convert: (batches: Batch[]) => unknown) => ({
    ...gathering(CHUNK_ROWS * 0.75, chunkBytes, (batches) => batches.length > 0 && outputs.push(convert(batches))),
    output: () => outputs,
  });
  const asWhole = (convert: (batches: Batch[]) => unknown) => ({
    ...gathering(Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY, (batches) => outputs.push(convert(batches))),
    output: () => outputs[0],
  });
  switch (spec.kind) {
    case 'result': {
      const count = limitedBy(spec.limit);
      return inChunks((batches) => {
        const batch = concatBatches(batches, types);
        count(byteSize(batch), batch.rowCount);
        return batch;
      });
    }
    case 'stream': {
      const count = limitedBy(spec.limit);
      let givenBytes = 0;
      return inChunks((batches) => {
        const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
        const part =
          givenBytes < spec.maxSentBytes
            ? concatBatches(batches, types)
            : chunkOf(batches, { starts: Int32Array.of(0, rowCount) }, types, lease);
        const byteCount = 'starts' in part ? part.byteCount : byteSize(part);
        count(byteCount, rowCount);
        givenBytes += byteCount;
        return part;
      });
    }
    case 'chunks':
      return inChunks((batches) => {
        const { byteCount, write } = batchPackingOf(batches, types);
        return write(publicMemory(byteCount, lease));
      });
    case 'buckets': {
      const partition = partitionerOf(spec.partitioning, spec.input, task);
      return inChunks((batches) => chunkOf(batches, partition(batches), types, lease));
    }
    case 'joinTable':
      return asWhole((batches) => {
        const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
        const built = { join: spec.join, input: spec.input, batches, rowCount, task };
        return buildJoinShare(built, spec.share, (byteCount) => publicMemory(byteCount, lease));
      });
    case 'block':
      return asWhole((batches) =>
        storeBlock(
          batches,
          types,
          spec.destination,
          task.expiry.expiresAt,
          (byteCount) => lease(byteCount, 'cache') as Uint8Array | undefined,
        ),
      );
  }
}
