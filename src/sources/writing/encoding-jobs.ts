// The part of a write that takes time. Its requests and results are plain data, so any thread can do it.

import { arena } from '../../columnar/allocator.js';
import { concatBatches } from '../../columnar/concat.js';
import { gatherBatch, sliceBatch } from '../../columnar/select.js';
import { copiedBytesOfAll } from '../../columnar/sizes.js';
import type { Batch } from '../../columnar/vector.js';
import { pauser } from '../../core/pauses.js';
import type { Field } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import type { EncodedRows, Encoder, PlacedRows } from '../format.js';
import { loadFormat } from '../formats.js';
import { limitOption } from '../options.js';
import { rowsByFolder } from './folders.js';
import { writeFailed } from './write-failed.js';

export type FileLayout = Readonly<{
  format: string;
  options: Options;
  /** The batches' columns; partition columns come last. */
  schema: readonly Field[];
  partitionColumnCount: number;
  /** TIMESTAMP partition values are written in UTC, so that they mean the same in every session. */
  namesInstants?: boolean;
}>;

/** `rowsBefore` counts the earlier rows of a write without partitions, so that its files can be filled exactly. */
export type RowsRequest = Readonly<{ kind: 'rows'; layout: FileLayout; batches: readonly Batch[]; rowsBefore: number }>;
export type TailRequest = Readonly<{ kind: 'tail'; layout: FileLayout; parts: readonly PlacedRows[]; end: number }>;
export type EncodingRequest = RowsRequest | TailRequest;

/** A row group, or as many lines. */
export type EncodedPart = EncodedRows & Readonly<{ rowCount: number }>;
export type EncodedPartition = Readonly<{ folder: string; parts: readonly EncodedPart[] }>;

export const PART_BYTES = 32 << 20;
const MAX_PART_ROWS = 256 * 1024;

export const storedColumnsOf = ({ schema, partitionColumnCount }: FileLayout) =>
  schema.slice(0, schema.length - partitionColumnCount);

export const maxFileRowsOf = ({ options }: FileLayout) =>
  limitOption(options, 'maxRecordsPerFile') ?? Number.POSITIVE_INFINITY;

async function encoderFor(layout: FileLayout): Promise<Encoder> {
  const writer = await (await loadFormat(layout.format)).loadWriter!();
  return writer.createEncoder(storedColumnsOf(layout), layout.options);
}

async function encodeParts(
  all: Batch,
  rowsBefore: number,
  maxFileRows: number,
  encoder: Encoder,
): Promise<EncodedPart[]> {
  // A part may be half as large again, which avoids a small one after it.
  const partCount = Math.max(
    Math.round(copiedBytesOfAll(all.columns) / PART_BYTES),
    Math.ceil(all.rowCount / MAX_PART_ROWS),
  );
  const partRows = Math.ceil(all.rowCount / partCount);
  const parts: EncodedPart[] = [];
  for (let start = 0; start < all.rowCount; ) {
    const roomInFile = maxFileRows - ((rowsBefore + start) % maxFileRows);
    const part = sliceBatch(all, start, start + Math.min(partRows, roomInFile));
    parts.push({ ...(await encoder.encode(part)), rowCount: part.rowCount });
    start += part.rowCount;
  }
  return parts;
}

async function encodeRows(
  { layout, batches, rowsBefore }: RowsRequest,
  assertWanted?: () => Promise<void>,
): Promise<EncodedPartition[]> {
  const encoder = await encoderFor(layout);
  const maxFileRows = maxFileRowsOf(layout);
  const types = layout.schema.map(({ type }) => type);
  const all = batches.length === 1 ? batches[0] : concatBatches(batches, types);
  if (layout.partitionColumnCount === 0)
    return [{ folder: '', parts: await encodeParts(all, rowsBefore, maxFileRows, encoder) }];
  const stored = { ...all, columns: all.columns.slice(0, -layout.partitionColumnCount) };
  const pause = pauser();
  const partitions: EncodedPartition[] = [];
  for (const [folder, rows] of await rowsByFolder(all, layout, pause)) {
    partitions.push({ folder, parts: await encodeParts(gatherBatch(stored, rows, arena), 0, maxFileRows, encoder) });
    await (assertWanted ?? pause)();
  }
  return partitions;
}

/** `assertWanted` is for the calling thread. A worker that is no longer wanted is stopped. */
export async function runEncoding(
  request: EncodingRequest,
  assertWanted?: () => Promise<void>,
): Promise<EncodedPartition[] | Uint8Array> {
  try {
    if (request.kind === 'rows') return await encodeRows(request, assertWanted);
    return await (await encoderFor(request.layout)).tail(request.parts, request.end);
  } catch (error) {
    throw writeFailed(error as Error);
  }
}
