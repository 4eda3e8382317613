// Rows on their way from one stage to the next, in memory or spilled to a file.
import { closeSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { byteSize } from '../../columnar/allocator.js';
import { concatBatches } from '../../columnar/concat.js';
import { sliceBatch } from '../../columnar/select.js';
import type { Batch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import type { DataType } from '../../core/types.js';

/** Rows are passed between stages in chunks of about this many. */
export const CHUNK_ROWS = 128 * 1024;

/** For a column of a row that has not been measured. */
export const GUESSED_COLUMN_BYTES = 32;

/** Bucket b has the rows from `starts[b]` up to `starts[b + 1]`, and in a file the bytes between its `offsets`. */
export type Chunk = Readonly<
  { starts: Int32Array; byteCount: number; sample?: Batch } & (
    | { batch: Batch; path?: undefined }
    | { path: string; offsets: readonly number[] }
  )
>;

/** The buckets from `first` up to `end` of each chunk. */
export type BucketRange = Readonly<{ chunks: readonly Chunk[]; first: number; end: number }>;

/** For rows that were shuffled into one bucket. */
export const allIn = (chunks: readonly Chunk[]): BucketRange => ({ chunks, first: 0, end: 1 });

export const rowCountIn = ({ chunks, first, end }: BucketRange) =>
  chunks.reduce((sum, { starts }) => sum + starts[end] - starts[first], 0);

const MAX_ORDINARY_ROW_BYTES = 256;

/** The count of rows, in which a very large row, such as the list of a group's values, counts as many. */
export function weightIn(range: BucketRange): number {
  const { chunks, first, end } = range;
  const byteCount = chunks.reduce(
    (sum, { starts, byteCount }) => sum + (byteCount * (starts[end] - starts[first])) / (starts.at(-1) || 1),
    0,
  );
  return Math.max(rowCountIn(range), Math.floor(byteCount / MAX_ORDINARY_ROW_BYTES));
}

export function spillChunk(batch: Batch, starts: Int32Array, types: readonly DataType[], path: string): Chunk {
  const parts = Array.from(starts.subarray(1), (end, bucket) =>
    end > starts[bucket]
      ? serialize(concatBatches([sliceBatch(batch, starts[bucket], end)], types))
      : new Uint8Array(0),
  );
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, Buffer.concat(parts));
  } catch (error) {
    throw new SqlError(
      'UNABLE_TO_ACQUIRE_MEMORY',
      `The query outgrew its memory, and spilling to disk failed: ${(error as Error).message}`,
    );
  }
  const offsets = [0];
  for (const part of parts) offsets.push(offsets.at(-1)! + part.length);
  return { starts, byteCount: byteSize(batch), path, offsets };
}

function readSpilled(path: string, offsets: readonly number[]): Batch[] {
  const file = openSync(path, 'r');
  try {
    return offsets.slice(1).flatMap((end, i) => {
      const bytes = Buffer.allocUnsafeSlow(end - offsets[i]);
      return bytes.length > 0
        ? [deserialize(bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offsets[i])))]
        : [];
    });
  } finally {
    closeSync(file);
  }
}

export function* readBuckets({ chunks, first, end }: BucketRange): Iterable<Batch> {
  for (const chunk of chunks) {
    if (chunk.starts[end] === chunk.starts[first]) continue;
    if (chunk.path === undefined) yield sliceBatch(chunk.batch, chunk.starts[first], chunk.starts[end]);
    else yield* readSpilled(chunk.path, chunk.offsets.slice(first, end + 1));
  }
}
