// Writes a stream of rows as local data files, one per partition. This thread only gathers rows and puts the encoded
// bytes in order. No file stays open between two writes.

import { randomUUID } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import { byteSize } from '../../columnar/allocator.js';
import { copiedBytesOfAll } from '../../columnar/sizes.js';
import type { LentBatch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { isNested, typeSql } from '../../core/types.js';
import { readsAnyText } from '../file-names.js';
import type { Encoder, FormatWriter, PlacedRows } from '../format.js';
import { loadFormat } from '../formats.js';
import { textOption } from '../options.js';
import {
  type EncodedPartition,
  type EncodingRequest,
  type FileLayout,
  maxFileRowsOf,
  PART_BYTES,
  runEncoding,
  storedColumnsOf,
} from './encoding-jobs.js';

/** What a statement lends to its write. Without it, all is done on the present thread. */
export type WriteHost = Readonly<{
  /** Rejects once the write is cancelled. It is asked between row groups and files, and last before the rows become visible. */
  assertWanted(): Promise<void>;
  /** Runs `runEncoding` on a worker. */
  encode(request: EncodingRequest): Promise<unknown>;
  /** How many requests may be under way at once. */
  maxRequests: number;
}>;

export type WriteSpec = FileLayout & Readonly<{ host?: WriteHost }>;

/** `name` is unique, and is the file's in its final place. */
export type WrittenFile = Readonly<{ path: string; folders: readonly string[]; name: string }>;
type OpenFile = Readonly<{ path: string; parts: PlacedRows[] }> & { rowCount: number; byteCount: number };

/** Without partitions, a row group ends with the batch that brings it to this many rows. */
const MIN_GROUP_ROWS = 96 * 1024;
/** Roughly, for the objects around a vector's arrays, which outweigh them in a batch of few rows. */
const VECTOR_OVERHEAD_BYTES = 400;
/** Less than this is encoded sooner than a worker starts. */
const MAX_INLINE_ROW_BYTES = 512 << 10;
const MAX_INLINE_SUMMARY_BYTES = 32 << 10;
const FILES_AT_ONCE = 4;
/** A load ends with the batch that brings it to this size. */
const MIN_LOAD_BYTES = PART_BYTES * 0.75;

/** Fails unless the format can be written and can hold the columns. */
export async function writerFor(spec: WriteSpec): Promise<FormatWriter> {
  const writer = await (await loadFormat(spec.format)).loadWriter?.();
  if (!writer)
    throw new SqlError(
      'UNSUPPORTED_FEATURE',
      `The format ${spec.format} is only read. Write parquet, csv, json or xlsx.`,
    );
  const stored = storedColumnsOf(spec);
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

/** The files of one write. */
class FileSet {
  readonly written: WrittenFile[] = [];
  /** By folder. */
  readonly #open = new Map<string, OpenFile>();
  readonly #startedAt = Date.now();

  constructor(
    private readonly layout: FileLayout,
    private readonly host: WriteHost | undefined,
    private readonly encoder: Encoder,
    private readonly pathFor: (name: string) => string,
  ) {}

  async append({ folder, parts }: EncodedPartition): Promise<void> {
    for (const { bytes, summary, rowCount } of parts) {
      await this.host?.assertWanted();
      if ((this.#open.get(folder)?.rowCount ?? 0) + rowCount > maxFileRowsOf(this.layout)) await this.#close(folder);
      const file = this.#open.get(folder) ?? (await this.create(folder));
      file.parts.push({ offset: file.byteCount, summary });
      file.rowCount += rowCount;
      file.byteCount += bytes.length;
      if (file.rowCount > (this.encoder.maxRows ?? Number.POSITIVE_INFINITY))
        throw new SqlError(
          'LIMIT_EXCEEDED.FILE_ROWS',
          `One ${this.layout.format} file holds at most ${this.encoder.maxRows} such rows. Write another format, or a folder with \`maxRecordsPerFile\`.`,
        );
      await appendFile(file.path, bytes);
    }
  }

  async create(folder: string): Promise<OpenFile> {
    const { format, options } = this.layout;
    const isGzip = format !== 'parquet' && textOption(options, 'compression')?.toLowerCase() === 'gzip';
    const extension = (readsAnyText(format) ? 'txt' : format) + (isGzip ? '.gz' : '');
    // Files are read in the order of their names, which is then that of the writes.
    const number = String(this.written.length).padStart(6, '0');
    const name = `part-${this.#startedAt}-${number}-${randomUUID()}.${extension}`;
    const head = this.encoder.head();
    const file = { path: this.pathFor(name), parts: [], rowCount: 0, byteCount: head.length };
    this.written.push({ name, path: file.path, folders: folder ? folder.split('/') : [] });
    this.#open.set(folder, file);
    await appendFile(file.path, head);
    return file;
  }

  async closeAll(): Promise<void> {
    await mapOverlapping([...this.#open.keys()], (folder) => this.#close(folder), FILES_AT_ONCE);
  }

  async #close(folder: string): Promise<void> {
    await this.host?.assertWanted();
    const { path, parts, byteCount: end } = this.#open.get(folder)!;
    this.#open.delete(folder);
    const summaryBytes = parts.reduce((sum, { summary }) => sum + (summary?.length ?? 0), 0);
    const tail =
      this.host && summaryBytes > MAX_INLINE_SUMMARY_BYTES
        ? ((await this.host.encode({ kind: 'tail', layout: this.layout, parts, end })) as Uint8Array)
        : await this.encoder.tail(parts, end);
    if (tail.length > 0) await appendFile(path, tail);
  }
}

/** Joins batches into loads that are worth a request each. A partition's rows in one load become a row group. */
async function* loadsOf(batches: AsyncIterable<LentBatch>, { partitionColumnCount }: FileLayout) {
  const maxRows = partitionColumnCount > 0 ? Number.POSITIVE_INFINITY : MIN_GROUP_ROWS;
  let load = { batches: [] as LentBatch[], rowCount: 0, byteCount: 0 };
  for await (const batch of batches) {
    const { columns } = batch;
    load.batches.push(batch);
    load.rowCount += batch.rowCount;
    load.byteCount += Math.max(byteSize(batch), copiedBytesOfAll(columns)) + columns.length * VECTOR_OVERHEAD_BYTES;
    if (load.rowCount < maxRows && load.byteCount < MIN_LOAD_BYTES) continue;
    if (load.rowCount > 0) yield load;
    load = { batches: [], rowCount: 0, byteCount: 0 };
  }
  if (load.rowCount > 0) yield load;
}

/** `pathFor` is called before a file is created. With `writesEmpty`, no rows still give a file, which has the columns. */
export async function writeFiles(
  batches: AsyncIterable<LentBatch>,
  { host, ...layout }: WriteSpec,
  pathFor: (name: string) => string,
  writesEmpty = false,
): Promise<WrittenFile[]> {
  const encoder = (await writerFor(layout)).createEncoder(storedColumnsOf(layout), layout.options);
  const files = new FileSet(layout, host, encoder, pathFor);
  const underWay: Promise<unknown>[] = [];
  const appendOldest = async () => {
    const partitions = (await underWay.shift()) as EncodedPartition[];
    await mapOverlapping(partitions, (partition) => files.append(partition), FILES_AT_ONCE);
  };
  let rowsBefore = 0;
  for await (const load of loadsOf(batches, layout)) {
    const plain = load.batches
      .filter(({ rowCount }) => rowCount > 0)
      .map(({ rowCount, columns }) => ({ rowCount, columns }));
    const request = { kind: 'rows', layout, batches: plain, rowsBefore } as const;
    const encoded =
      host && load.byteCount > MAX_INLINE_ROW_BYTES ? host.encode(request) : runEncoding(request, host?.assertWanted);
    const release = () => {
      for (const batch of load.batches) batch.release?.();
    };
    // A failure is reported in its turn, or not at all if an earlier one ends the write.
    encoded.then(release, release);
    underWay.push(encoded);
    rowsBefore += load.rowCount;
    if (underWay.length >= (host?.maxRequests ?? 1)) await appendOldest();
  }
  while (underWay.length > 0) await appendOldest();
  if (writesEmpty && layout.partitionColumnCount === 0 && files.written.length === 0) await files.create('');
  await files.closeAll();
  return files.written;
}
