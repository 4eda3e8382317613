// Writes a stream of rows as local data files, one per partition. No file stays open between two writes.

import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { arena, byteSize } from '../../columnar/allocator.js';
import { concatBatches } from '../../columnar/concat.js';
import { gatherBatch, sliceBatch } from '../../columnar/select.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { timeZone } from '../../core/time-zone.js';
import { type Field, isNested, typeSql } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import type { Encoder, FormatWriter } from '../format.js';
import { loadFormat } from '../formats.js';
import { limitOption, textOption } from '../options.js';
import { partitionFolder } from '../partitions.js';

export type WriteSpec = Readonly<{
  format: string;
  options: Options;
  /** The batches' columns; partition columns come last. */
  schema: readonly Field[];
  partitionColumnCount: number;
  /** TIMESTAMP partition values are written in UTC, so that they mean the same in every session. */
  namesInstants?: boolean;
  /** Rejects once the write is cancelled. It is asked between row groups, and last before the rows become visible. */
  assertWanted?(): Promise<void>;
}>;

/** `name` is unique, and is the file's in its final place. */
export type WrittenFile = Readonly<{ path: string; folders: readonly string[]; name: string }>;
type OpenFile = WrittenFile & { encoder: Encoder; rowCount: number };
/** `held` are the rows that wait to be written to `file`, or to a new one. */
type Partition = { folders: readonly string[]; file?: OpenFile; held: Batch[]; heldRows: number };

const ROW_GROUP_ROWS = 128 * 1024;
const MAX_HELD_BYTES = 64 << 20;
/** Roughly, for the objects around a vector's arrays, which outweigh them when a partition gets few rows at a time. */
const VECTOR_OVERHEAD_BYTES = 400;

const storedColumns = ({ schema, partitionColumnCount }: WriteSpec) =>
  schema.slice(0, schema.length - partitionColumnCount);

/** Fails unless the format can be written and can hold the columns. */
export async function writerFor(spec: WriteSpec): Promise<FormatWriter> {
  const writer = await (await loadFormat(spec.format)).loadWriter?.();
  if (!writer)
    throw new SqlError('UNSUPPORTED_FEATURE', `The format ${spec.format} is only read. Write parquet, csv or json.`);
  const stored = storedColumns(spec);
  for (const { name, type } of stored)
    if (!writer.canHold(type))
      throw new SqlError(
        'UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE',
        `The format ${spec.format} cannot hold \`${name}\`, which is ${typeSql(type)}.`,
      );
  for (const { name, type } of spec.schema.slice(stored.length))
    if (isNested(type) || type.kind === 'binary' || type.kind === 'calendarInterval')
      throw new SqlError(
        'INVALID_PARTITION_COLUMN_DATA_TYPE',
        `\`${name}\` is ${typeSql(type)}, which cannot name a folder.`,
      );
  return writer;
}

function splitByPartition(
  batch: Batch,
  { schema, partitionColumnCount, options, namesInstants }: WriteSpec,
): Map<string, Batch> {
  if (partitionColumnCount === 0) return new Map([['', batch]]);
  const storedCount = schema.length - partitionColumnCount;
  const zone = namesInstants ? undefined : timeZone(options.timezone ?? 'UTC');
  const readers = schema
    .slice(storedCount)
    .map((column, i) => ({ column, read: readerOf(batch.columns[storedCount + i], column.type) }));
  const rowsByPath = new Map<string, number[]>();
  for (let row = 0; row < batch.rowCount; row++) {
    const path = readers.map(({ column, read }) => partitionFolder(column, read(row), zone)).join('/');
    if (!rowsByPath.get(path)?.push(row)) rowsByPath.set(path, [row]);
  }
  const stored = { ...batch, columns: batch.columns.slice(0, storedCount) };
  return new Map([...rowsByPath].map(([path, rows]) => [path, gatherBatch(stored, Int32Array.from(rows), arena)]));
}

export const writeFailed = (error: Error) =>
  error instanceof SqlError
    ? error
    : new SqlError('TASK_WRITE_FAILED', `Writing failed: ${error.message}`, undefined, { cause: error });

/** `pathFor` is called before a file is created. With `writesEmpty`, no rows still give a file, which has the columns. */
export async function writeFiles(
  batches: AsyncIterable<Batch>,
  spec: WriteSpec,
  pathFor: (name: string) => string,
  writesEmpty = false,
): Promise<WrittenFile[]> {
  const writer = await writerFor(spec);
  const stored = storedColumns(spec);
  const maxRows = limitOption(spec.options, 'maxRecordsPerFile') ?? Number.POSITIVE_INFINITY;
  const isGzip = spec.format !== 'parquet' && textOption(spec.options, 'compression')?.toLowerCase() === 'gzip';
  const extension = isGzip ? `${spec.format}.gz` : spec.format;
  const startedAt = Date.now();
  const written: WrittenFile[] = [];
  const openFile = (folders: readonly string[]): OpenFile => {
    // Files are read in the order of their names, which is then that of the writes.
    const name = `part-${startedAt}-${String(written.length).padStart(6, '0')}-${randomUUID()}.${extension}`;
    const encoder = writer.createEncoder(stored, spec.options);
    const file = { name, path: pathFor(name), folders };
    written.push(file);
    return { ...file, encoder, rowCount: 0 };
  };
  const closeFile = ({ path, encoder }: OpenFile) => appendFileSync(path, encoder.finish());
  const flush = async (partition: Partition) => {
    const all = concatBatches(
      partition.held.splice(0),
      stored.map(({ type }) => type),
    );
    partition.heldRows = 0;
    for (let start = 0; start < all.rowCount; ) {
      const file = partition.file ?? openFile(partition.folders);
      const group = sliceBatch(all, start, start + Math.min(2 * ROW_GROUP_ROWS, maxRows - file.rowCount));
      appendFileSync(file.path, file.encoder.encode(group));
      start += group.rowCount;
      file.rowCount += group.rowCount;
      partition.file = file.rowCount < maxRows ? file : undefined;
      if (!partition.file) closeFile(file);
      await (spec.assertWanted?.() ?? setImmediate());
    }
  };
  const partitions = new Map<string, Partition>();
  let heldBytes = 0;
  for await (const batch of batches) {
    if (batch.rowCount === 0) continue;
    for (const [folder, part] of splitByPartition(batch, spec)) {
      const partition = partitions.get(folder) ?? { folders: folder ? folder.split('/') : [], held: [], heldRows: 0 };
      partitions.set(folder, partition);
      partition.held.push(part);
      partition.heldRows += part.rowCount;
      heldBytes += stored.length * VECTOR_OVERHEAD_BYTES;
      if (partition.heldRows >= ROW_GROUP_ROWS / 2) await flush(partition);
    }
    heldBytes += byteSize(batch);
    if (heldBytes < MAX_HELD_BYTES) continue;
    for (const partition of partitions.values()) await flush(partition);
    heldBytes = 0;
  }
  for (const partition of partitions.values()) {
    await flush(partition);
    if (partition.file) closeFile(partition.file);
  }
  if (writesEmpty && spec.partitionColumnCount === 0 && written.length === 0) closeFile(openFile([]));
  return written;
}
