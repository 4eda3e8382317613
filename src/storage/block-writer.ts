// Makes a block from a partition's rows, on whichever thread computed them.
import { arena, BumpAllocator, byteSize, copyArrays } from '../columnar/allocator.js';
import { compactBatch } from '../columnar/compact.js';
import { statisticsOf } from '../columnar/statistics.js';
import type { Batch } from '../columnar/vector.js';
import type { RowSet } from '../core/row-set.js';
import type { DataType } from '../core/types.js';
import { plainBytes } from '../core/zstd.js';
import { writeCopies } from './block-files.js';
import { type BlockSummary, encodeBlock } from './block-format.js';

/** A block's rows in memory: vectors, or the bytes of a serialized block. */
export type Payload = Readonly<{ batch: Batch; bytes?: undefined } | { bytes: Uint8Array; batch?: undefined }>;

export type BlockDestination = Readonly<{
  name: string;
  inMemory: 'vectors' | 'serialized' | undefined;
  /** Where the block goes if it is not kept in memory. */
  paths: readonly string[];
  /** These go into the block's summary. */
  rowNumbers?: RowSet;
  notes?: unknown;
}>;

/** A block that found no place at all still has a payload, on the heap, for the queries that wait for it. */
export type WrittenBlock = Readonly<{
  summary: BlockSummary;
  payload?: Payload;
  paths: readonly string[];
  fileBytes: number;
}>;

export type BlockCopyRequest = Readonly<{ summary: BlockSummary; payload: Payload; paths: readonly string[] }>;

export function copyBlockToDisk({ summary, payload, paths }: BlockCopyRequest): WrittenBlock {
  const bytes = payload.bytes ?? encodeBlock(payload.batch, summary);
  return { summary, paths: writeCopies(paths, bytes), fileBytes: bytes.length };
}

export function storeBlock(
  batches: readonly Batch[],
  types: readonly DataType[],
  destination: BlockDestination,
  expiresAt: number,
  admit: (byteCount: number) => Uint8Array | undefined,
): WrittenBlock {
  const { name, inMemory, paths, rowNumbers, notes } = destination;
  const batch = compactBatch(batches, types);
  const summary = {
    name,
    expiresAt,
    rowNumbers,
    notes,
    rowCount: batch.rowCount,
    statistics: batch.columns.map((column, i) => statisticsOf(column, types[i])),
  };
  const payload: Payload = inMemory === 'vectors' ? { batch } : { bytes: plainBytes(encodeBlock(batch, summary)) };
  const extent = inMemory && admit(byteSize(payload));
  if (extent) return { summary, payload: copyArrays(payload, new BumpAllocator(extent)), paths: [], fileBytes: 0 };
  const written = paths.length > 0 ? copyBlockToDisk({ summary, payload, paths }) : undefined;
  return written?.paths.length ? written : { summary, payload: copyArrays(payload, arena), paths: [], fileBytes: 0 };
}
