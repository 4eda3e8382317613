// A text file as a stream of UTF-8, whatever its compression and encoding. Offsets count the bytes of that stream.

import { isUtf8 } from 'node:buffer';
import { pipeline, Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { getHeapStatistics } from 'node:v8';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { SqlError } from '../../core/errors.js';
import { bufferOf } from '../../core/value-text.js';
import { plainBytes } from '../../core/zstd.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import { choiceOption, invalidOption, limitOption, textOption } from '../options.js';
import { isRemote } from '../paths.js';

/** The text begins at `start`, after any byte order mark. */
export type TextSource = Readonly<{
  file: FileVersion;
  isGzip: boolean;
  encoding: string;
  start: number;
  maxRecordBytes: number;
}>;
export type ByteRange = Readonly<{ start: number; end?: number }>;
/** Begins with a record. Unless it `isLast`, it may end within one. */
export type Window = Readonly<{ bytes: Uint8Array; offset: number; isLast: boolean }>;

export const LF = 10;
export const CR = 13;
export const SPACE = 32;

/** A short record may give many NULLs, so a batch is limited by its values as well as by the bytes of its window. */
export const MAX_BATCH_VALUES = 1 << 20;
/** Spark's default for CSV. */
export const MAX_COLUMNS = 20_480;
export const maxColumnsOf = (options: Options) => limitOption(options, 'maxColumns') ?? MAX_COLUMNS;

const WINDOW_BYTES = 1 << 20;
const MIN_WINDOW_BYTES = WINDOW_BYTES / 2;
const MAX_USUAL_WINDOW_BYTES = WINDOW_BYTES * 2;
const REMOTE_READ_BYTES = 8 << 20;
const MAX_RECORD_BYTES = 128 << 20;
const SPLIT_BYTES = 16 << 20;
const HEAD_BYTES = 4096;
const TAIL_BYTES = 4096;

/** Text may be on the heap three times while it is parsed or used, with up to two bytes for each of its own. */
const HEAP_PER_TEXT_BYTE = 16;

/** The limit on what has to become one string: a CSV record, or a string in JSON. */
export const maxStringBytes = () =>
  Math.min(MAX_RECORD_BYTES, Math.floor(getHeapStatistics().heap_size_limit / HEAP_PER_TEXT_BYTE));

/** Each chunk may overwrite the one before it in `spare`. */
async function* rangeChunks(
  file: FileVersion,
  start: number,
  end: number,
  spare?: Uint8Array,
): AsyncIterable<Uint8Array> {
  const step = isRemote(file.path) ? REMOTE_READ_BYTES : WINDOW_BYTES;
  for (let at = start; at < end; at += step) {
    const bytes = await readRange(file, at, Math.min(step, end - at), spare);
    for (let i = 0; i < bytes.length; i += WINDOW_BYTES) yield bytes.subarray(i, i + WINDOW_BYTES);
  }
}

function storedChunks(file: FileVersion, isGzip: boolean): AsyncIterable<Uint8Array> {
  const chunks = rangeChunks(file, 0, file.byteCount);
  if (!isGzip) return chunks;
  // A failure reaches whoever iterates over the last stream.
  return pipeline(Readable.from(chunks, { objectMode: false }), createGunzip({ chunkSize: WINDOW_BYTES }), () => {});
}

const notText = (place: string, encoding: string) =>
  new SqlError(
    'MALFORMED_CHARACTER_CODING',
    `${place} is not valid ${encoding.toUpperCase()} text. Name the file's encoding with the option \`encoding\`, such as 'windows-1252'.`,
  );

async function* decodedChunks({ file, isGzip, encoding }: TextSource): AsyncIterable<Uint8Array> {
  if (encoding === 'utf-8') return yield* storedChunks(file, isGzip);
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Uint8Array) => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw notText(file.path, encoding);
    }
  };
  for await (const chunk of storedChunks(file, isGzip)) yield decode(chunk);
  yield decode();
}

/** Whether reading can begin at any offset. */
const isSeekable = ({ isGzip, encoding }: TextSource) => !isGzip && encoding === 'utf-8';

/** A chunk lasts until the next is asked for. A fresh buffer for each would set off a full garbage collection every 64 MB. */
async function* chunksOf(source: TextSource, { start, end }: ByteRange): AsyncIterable<Uint8Array> {
  const { file } = source;
  if (isSeekable(source)) {
    const spare = isRemote(file.path) ? undefined : new Uint8Array(Math.min(WINDOW_BYTES, file.byteCount));
    return yield* rangeChunks(file, start, end ?? file.byteCount, spare);
  }
  let offset = 0;
  for await (const chunk of decodedChunks(source)) {
    yield chunk.subarray(Math.max(0, start - offset), end === undefined ? undefined : end - offset);
    offset += chunk.length;
    if (end !== undefined && offset >= end) return;
  }
}

export const lineEndOf = (options: Options) => choiceOption(options, 'lineSep', ['\n', '\r\n', '\r']) ?? '\n';

export async function openText(
  file: FileVersion,
  options: Options,
  maxRecordBytes = MAX_RECORD_BYTES,
): Promise<TextSource> {
  // Any of the three ends a line in reading, but another `lineSep` must not be passed over.
  lineEndOf(options);
  let head = await readRange(file, 0, Math.min(HEAD_BYTES, file.byteCount));
  const isGzip = head[0] === 0x1f && head[1] === 0x8b;
  if (isGzip) {
    head = new Uint8Array(0);
    for await (const chunk of storedChunks(file, true)) {
      head = chunk.subarray(0, HEAD_BYTES);
      break;
    }
  }
  const label = textOption(options, 'encoding') ?? 'utf-8';
  const marked = getBOMEncoding(head);
  const encoding = marked ?? normalizeEncoding(label);
  if (!encoding) throw invalidOption('encoding', label, "the name of an encoding, such as 'windows-1252'");
  return { file, isGzip, encoding, start: marked === 'utf-8' ? 3 : 0, maxRecordBytes };
}

/** Reads the file again up to `offset`, so that reading records need not count lines. */
export async function lineAt(source: TextSource, offset: number): Promise<number> {
  let line = 1;
  let previous = 0;
  for await (const chunk of chunksOf(source, { start: 0, end: offset }))
    for (let i = 0; i < chunk.length; previous = chunk[i++])
      if (chunk[i] === CR || (chunk[i] === LF && previous !== CR)) line++;
  return line;
}

async function invalidText(source: TextSource, { bytes, offset }: Window): Promise<SqlError> {
  const replaced = Buffer.from(bufferOf(bytes).toString());
  const line = await lineAt(source, offset + bytes.findIndex((byte, i) => byte !== replaced[i]));
  return notText(`Line ${line} of ${source.file.path}`, source.encoding);
}

export const recordTooLarge = async (source: TextSource, offset: number, reason: string) =>
  new SqlError('LIMIT_EXCEEDED.RECORD', `In ${source.file.path}, from line ${await lineAt(source, offset)}: ${reason}`);

/** The bytes that have been read but not yet taken as records. */
class Backlog {
  #buffer: Uint8Array = new Uint8Array(0);
  #start = 0;
  #end = 0;

  get bytes(): Uint8Array {
    return this.#buffer.subarray(this.#start, this.#end);
  }

  append(chunk: Uint8Array): void {
    const { bytes } = this;
    if (this.#end + chunk.length > this.#buffer.length) {
      const needed = bytes.length + chunk.length;
      // A long record gets all the room that it may need at once. Pages that are never written take no memory.
      const room = needed > MAX_USUAL_WINDOW_BYTES * 2 ? MAX_RECORD_BYTES : needed >> 2;
      if (needed > this.#buffer.length) this.#buffer = new Uint8Array(needed + room);
      this.#buffer.set(bytes);
      this.#start = 0;
      this.#end = bytes.length;
    }
    this.#buffer.set(chunk, this.#end);
    this.#end += chunk.length;
  }

  take(byteCount: number): void {
    this.#start += byteCount;
  }
}

/**
 * `scan` takes whole records from the start of a window and says where they end. The rest begins the next window, which
 * overwrites this one. If it takes nothing, the next window is longer.
 */
export async function* scanWindows<T extends Readonly<{ byteCount: number }>>(
  source: TextSource,
  range: ByteRange,
  scan: (window: Window) => T,
): AsyncIterable<T> {
  const chunks = chunksOf(source, range)[Symbol.asyncIterator]();
  const backlog = new Backlog();
  let offset = range.start;
  let minLength = MIN_WINDOW_BYTES;
  let hasReadAll = false;
  const tryScan = async (window: Window) => {
    try {
      return scan(window);
    } catch (error) {
      const isLimit = error instanceof SqlError && error.condition === 'LIMIT_EXCEEDED.RECORD';
      throw isLimit ? await recordTooLarge(source, offset, error.reason) : error;
    }
  };
  try {
    for (;;) {
      while (!hasReadAll && backlog.bytes.length < minLength) {
        const { done, value } = await chunks.next();
        if (done) hasReadAll = true;
        else backlog.append(value);
      }
      const bytes = backlog.bytes.subarray(0, Math.max(minLength, MAX_USUAL_WINDOW_BYTES));
      const window = { bytes, offset, isLast: hasReadAll && bytes.length === backlog.bytes.length };
      const scanned = await tryScan(window);
      const { byteCount } = scanned;
      if (!isUtf8(bytes.subarray(0, byteCount))) throw await invalidText(source, window);
      yield scanned;
      if (window.isLast && (byteCount === 0 || byteCount === bytes.length)) return;
      if (byteCount === 0 && bytes.length > source.maxRecordBytes) {
        const reason = `A record is longer than ${source.maxRecordBytes >> 20} MB. A quote or bracket may not be closed.`;
        throw await recordTooLarge(source, offset, reason);
      }
      // Growing by half keeps a long record from being scanned once for each chunk.
      minLength = byteCount > 0 ? MIN_WINDOW_BYTES : Math.min(Math.ceil(bytes.length * 1.5), source.maxRecordBytes + 1);
      backlog.take(byteCount);
      offset += byteCount;
      await setImmediate();
    }
  } finally {
    await chunks.return?.();
  }
}

/** The first bytes of the text, from which its layout is told. */
export async function sampleOf(source: TextSource): Promise<Window> {
  for await (const { window } of scanWindows(source, { start: source.start }, (first) => ({
    window: first,
    byteCount: 0,
  }))) {
    // UTF-16 without a byte order mark is valid UTF-8, with a zero in every other byte.
    if (window.bytes.subarray(0, 2).includes(0)) throw notText(source.file.path, source.encoding);
    return window;
  }
  return { bytes: new Uint8Array(0), offset: source.start, isLast: true };
}

/** The last bytes of the text, which may begin within a record or a character. */
export async function tailOf(source: TextSource): Promise<Window> {
  let offset = isSeekable(source) ? Math.max(source.start, source.file.byteCount - TAIL_BYTES) : source.start;
  let bytes: Uint8Array = new Uint8Array(0);
  for await (const chunk of chunksOf(source, { start: offset })) {
    const joined = Buffer.concat([bytes, chunk]);
    bytes = joined.subarray(-TAIL_BYTES);
    offset += joined.length - bytes.length;
  }
  return { bytes: plainBytes(bytes), offset, isLast: true };
}

/** Hears of each range but the last as soon as it is found. */
export type OnRange = (range: ByteRange) => void;

/** Cuts between records. `endOfRecords` says where the last whole record of a window ends. */
export async function splitRanges(
  source: TextSource,
  range: ByteRange,
  endOfRecords: (bytes: Uint8Array) => number,
  onRange?: OnRange,
): Promise<ByteRange[]> {
  const ranges: ByteRange[] = [];
  let { start } = range;
  if (isSeekable(source) && source.file.byteCount > SPLIT_BYTES) {
    const scan = ({ bytes, offset, isLast }: Window) => ({ offset, byteCount: isLast ? 0 : endOfRecords(bytes) });
    for await (const { offset: end } of scanWindows(source, range, scan)) {
      if (end - start < SPLIT_BYTES) continue;
      ranges.push({ start, end });
      onRange?.({ start, end });
      start = end;
    }
  }
  return [...ranges, { start, end: range.end }];
}

const USUAL_GZIP_RATIO = 5;
const MAX_BYTES_PER_ROW = 128;

export const expectedByteCount = ({ file, isGzip }: TextSource) => file.byteCount * (isGzip ? USUAL_GZIP_RATIO : 1);

/** The count also decides whether the read goes to a worker, so a long record counts as several rows. */
export function estimateRows(source: TextSource, { start, end }: ByteRange, bytesPerRow: number): number {
  return Math.max(
    1,
    Math.ceil(((end ?? expectedByteCount(source)) - start) / Math.min(bytesPerRow, MAX_BYTES_PER_ROW)),
  );
}
