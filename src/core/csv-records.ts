// Finds the records and fields of CSV text in its bytes, for files and for the CSV functions.
import { CR, findStops, LF } from './csv-stops.js';
import { SqlError } from './errors.js';
import { bufferOf } from './value-text.js';

/** Characters are bytes here, or NONE. */
export type CsvDialect = Readonly<{
  delimiter: Uint8Array;
  quote: number;
  /** Within quotes, it comes before a quote or before itself. */
  escape: number;
  /** Whether two quotes within quotes stand for one, whatever the escape. */
  doublesQuotes: boolean;
  comment: number;
  trimsStart: boolean;
  trimsEnd: boolean;
  /** Where a line break is part of a field instead of the end of a record. */
  keepsLineBreaks: 'nowhere' | 'withinQuotes' | 'anywhere';
  /** In a file with Windows line ends, those within quotes become LF too. */
  normalizesLineEnds: boolean;
  /** The text that `""` stands for, if it is not empty. */
  emptyValue?: string;
}>;

type Window = Readonly<{ bytes: Uint8Array; offset: number; isLast: boolean }>;

export const NONE = -1;
export const BACKSLASH = 92;
const SPACE = 32;

// The kinds of fields.
const BARE = 0;
const QUOTED = 1;
/** Quoted, with something inside that has to be rewritten. */
const ESCAPED = 2;
/** Text follows the closing quote, as in `"Big" Stop`. Spark keeps the quotes as part of the value. */
const PARTLY_QUOTED = 3;

/** Each costs 13 bytes while its window is scanned. */
const MAX_STOPS = 16_000_000;
/** One scan starts no record beyond this, so a window that has grown for a long record gives no huge batch. */
export const MAX_SCAN_BYTES = 4 << 20;

/** The next window is about as long, and should not need new arrays. */
const withRoom = (length: number) => length + (length >> 3) + 1;

/** Where the quoted text that begins at `start` ends, or NONE if it does not before `end`. */
export function closingQuote(bytes: Uint8Array, start: number, end: number, dialect: CsvDialect): number {
  const { quote, escape: escaper, doublesQuotes } = dialect;
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte !== quote && byte !== escaper) continue;
    const next = at + 1 < end ? bytes[at + 1] : NONE;
    if ((next === quote || next === byte) && (byte === escaper || doublesQuotes)) at++;
    else if (byte === quote) return at;
  }
  return NONE;
}

export function startsWith(bytes: Uint8Array, at: number, prefix: Uint8Array): boolean {
  for (let i = 0; i < prefix.length; i++) if (bytes[at + i] !== prefix[i]) return false;
  return true;
}

function lineEnd(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at] !== LF && bytes[at] !== CR) at++;
  return at;
}

function isBlank(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] > SPACE) return false;
  return true;
}

/** The whole records at the start of a window of bytes. Its arrays are reused by the next scan. Empty lines are no records. */
export class CsvRecords {
  /** The window's bytes, with escapes resolved. */
  bytes: Uint8Array = new Uint8Array(0);
  /** Where the window lies in its file. */
  offset = 0;
  count = 0;
  /** How much of the window the records take. */
  byteCount = 0;
  /** Record r has the fields from `firstFields[r]` up to `firstFields[r + 1]`. */
  firstFields = new Int32Array(0);
  recordStarts = new Int32Array(0);
  starts = new Int32Array(0);
  ends = new Int32Array(0);
  /** By record: the first field whose quotes leave in doubt where it ends. */
  readonly problems = new Map<number, Readonly<{ field: number; reason: string }>>();
  /** By record: the first field that has text after its closing quote. */
  readonly partlyQuoted = new Map<number, number>();
  #recordEnds = new Int32Array(0);
  #kinds = new Uint8Array(0);
  #raw: Uint8Array = this.bytes;
  #text = bufferOf(this.bytes);
  #hasEscapes = false;
  /** Where a field may end, in order; the last is the end of the window. */
  #stops = new Int32Array(0);
  #nextStop = 0;

  constructor(readonly dialect: CsvDialect) {}

  widthOf(record: number): number {
    return this.firstFields[record + 1] - this.firstFields[record];
  }

  isQuoted(field: number): boolean {
    return this.#kinds[field] !== BARE;
  }

  textOf(field: number): string {
    return this.textBetween(this.starts[field], this.ends[field]);
  }

  textBetween(start: number, end: number): string {
    return this.#text.toString('utf8', start, end);
  }

  cellsOf(record: number): string[] {
    return Array.from({ length: this.widthOf(record) }, (_, i) => this.textOf(this.firstFields[record] + i));
  }

  rawTextOf(record: number): string {
    return bufferOf(this.#raw).toString('utf8', this.recordStarts[record], this.#recordEnds[record]);
  }

  /** Whether a record has at most unquoted spaces in its fields from `position` on. */
  isBlankFrom(record: number, position: number): boolean {
    for (let field = this.firstFields[record] + position; field < this.firstFields[record + 1]; field++) {
      for (let at = this.starts[field]; at < this.ends[field]; at++)
        if (this.bytes[at] > SPACE || this.isQuoted(field)) return false;
    }
    return true;
  }

  /** The bytes begin with a record. Unless the window `isLast`, they may end within one. */
  scan(window: Window, maxCount = window.bytes.length): this {
    this.#findRecords(window, maxCount);
    this.#finish();
    return this;
  }

  /** The `byteCount` that a scan would give, without the work of resolving escapes. */
  measure(window: Window): number {
    this.#findRecords(window, window.bytes.length);
    return this.byteCount;
  }

  #findRecords(window: Window, maxCount: number): void {
    const isWhole = this.#begin(window.bytes);
    const { bytes, dialect } = this;
    const isLast = window.isLast && isWhole;
    const hasLines = dialect.keepsLineBreaks !== 'anywhere';
    const lastStart = Math.min(bytes.length, MAX_SCAN_BYTES);
    this.offset = window.offset;
    let at = 0;
    while (at < lastStart && this.count < maxCount) {
      const first = bytes[at];
      if (hasLines && (first === LF || first === CR)) {
        at++;
        continue;
      }
      const end = first === dialect.comment ? lineEnd(bytes, at) : this.#scanRecord(at);
      if (end === bytes.length && !isLast) break;
      if (first !== dialect.comment) this.count++;
      at = end;
    }
    if (at === 0 && !isWhole)
      throw new SqlError(
        'LIMIT_EXCEEDED.RECORD',
        `A record has more than ${MAX_STOPS / 1e6} million delimiters and line breaks. A quote may not be closed.`,
      );
    this.byteCount = at;
  }

  /** Finds the stops. Gives false if there are so many that the window had to be cut short. */
  #begin(bytes: Uint8Array): boolean {
    const maxStopCount = Math.min(bytes.length, MAX_STOPS) + 1;
    if (this.#stops.length < maxStopCount) this.#stops = new Int32Array(withRoom(maxStopCount));
    const foundCount = findStops(bytes, this.dialect.delimiter[0], this.#stops);
    const stopCount = Math.min(foundCount, maxStopCount);
    this.bytes = foundCount > stopCount ? bytes.subarray(0, this.#stops[stopCount - 1]) : bytes;
    this.#raw = this.bytes;
    if (this.starts.length <= stopCount) this.#allocate(withRoom(stopCount));
    this.#kinds.fill(BARE, 0, stopCount);
    this.#nextStop = 0;
    this.#hasEscapes = false;
    this.count = 0;
    // Clearing a map allocates, which would count for a function that scans one line at a time.
    if (this.problems.size > 0) this.problems.clear();
    if (this.partlyQuoted.size > 0) this.partlyQuoted.clear();
    return foundCount === stopCount;
  }

  #finish(): void {
    // The record after the last whole one may have been scanned in part.
    this.problems.delete(this.count);
    this.partlyQuoted.delete(this.count);
    if (this.#hasEscapes) this.#resolveEscapes();
    if (this.dialect.trimsEnd) this.#trimEnds();
    if (this.dialect.emptyValue) this.#replaceEmptyValues(this.dialect.emptyValue);
    this.#text = bufferOf(this.bytes);
  }

  #allocate(size: number): void {
    this.firstFields = new Int32Array(size);
    this.recordStarts = new Int32Array(size);
    this.#recordEnds = new Int32Array(size);
    this.starts = new Int32Array(size);
    this.ends = new Int32Array(size);
    this.#kinds = new Uint8Array(size);
  }

  /** Notes the fields of the record numbered `count`, and gives its end: a line break, or the end of the window. */
  #scanRecord(start: number): number {
    const { bytes, starts, ends, dialect } = this;
    const { quote, delimiter, trimsStart } = dialect;
    const stops = this.#stops;
    const length = bytes.length;
    const separator = delimiter[0];
    const isSimple = delimiter.length === 1 && !trimsStart;
    const hasFalseStops = delimiter.length > 1 || dialect.keepsLineBreaks === 'anywhere';
    let field = this.firstFields[this.count];
    let stop = this.#nextStop;
    for (let at = start; ; at += delimiter.length) {
      while (stops[stop] < at) stop++;
      // Nearly all fields have no quote and end at the next stop.
      if (isSimple)
        for (
          let end = stops[stop];
          end < length && bytes[end] === separator && bytes[at] !== quote;
          end = stops[++stop]
        ) {
          starts[field] = at;
          ends[field++] = end;
          at = end + 1;
        }
      if (trimsStart) while (bytes[at] <= SPACE && !this.#endsField(at)) at++;
      const fieldStart = at;
      const isQuoted = at < length && bytes[at] === quote;
      if (isQuoted) at = this.#endOfQuotes(at);
      const close = at;
      if (isQuoted && at < length && bytes[at] === quote) at++;
      while (stops[stop] < at) stop++;
      if (hasFalseStops) while (!this.#endsField(stops[stop])) stop++;
      at = stops[stop++];
      starts[field] = fieldStart;
      ends[field] = at;
      if (isQuoted) this.#noteQuoted(field, close);
      field++;
      if (at < length && bytes[at] === separator) continue;
      this.#nextStop = stop;
      this.recordStarts[this.count] = start;
      this.#recordEnds[this.count] = at;
      this.firstFields[this.count + 1] = field;
      return at;
    }
  }

  #endsField(at: number): boolean {
    const { bytes, dialect } = this;
    if (at === bytes.length || startsWith(bytes, at, dialect.delimiter)) return true;
    return dialect.keepsLineBreaks !== 'anywhere' && (bytes[at] === LF || bytes[at] === CR);
  }

  /** The closing quote, or else the point at which the search for one ends. */
  #endOfQuotes(open: number): number {
    const { bytes, dialect } = this;
    const limit = dialect.keepsLineBreaks === 'nowhere' ? lineEnd(bytes, open) : bytes.length;
    const close = closingQuote(bytes, open + 1, limit, dialect);
    return close === NONE ? limit : close;
  }

  /** For a field that starts with a quote. One with a problem stays bare, so PERMISSIVE mode sees its text as it is. */
  #noteQuoted(field: number, close: number): void {
    const { bytes, dialect } = this;
    const open = this.starts[field];
    const end = this.ends[field];
    const isPartlyQuoted = close + 1 < end && !isBlank(bytes, close + 1, end);
    const reason = close === end || isPartlyQuoted ? this.#problemOfQuotes(open, close, end) : undefined;
    if (reason) {
      if (!this.problems.has(this.count)) this.problems.set(this.count, { field, reason });
    } else if (isPartlyQuoted) {
      if (!this.partlyQuoted.has(this.count)) this.partlyQuoted.set(this.count, field);
      this.#kinds[field] = PARTLY_QUOTED;
      this.#hasEscapes ||= dialect.escape !== NONE;
    } else {
      let kind = QUOTED;
      for (let at = open + 1; at < close && kind === QUOTED; at++)
        if (bytes[at] === dialect.quote || bytes[at] === dialect.escape || bytes[at] === CR) kind = ESCAPED;
      this.#hasEscapes ||= kind === ESCAPED;
      this.#kinds[field] = kind;
      this.starts[field] = open + 1;
      this.ends[field] = close;
    }
  }

  /** Where quotes may span lines, a wrong one could swallow other records, so it cannot be passed over. */
  #problemOfQuotes(open: number, close: number, end: number): string | undefined {
    if (this.dialect.keepsLineBreaks !== 'withinQuotes') return undefined;
    if (close === end) return 'a quote is never closed';
    const mayBeEscaped = this.bytes[close - 1] === BACKSLASH && this.dialect.escape !== BACKSLASH;
    const spansLines = lineEnd(this.bytes.subarray(0, close), open) < close;
    return mayBeEscaped || spansLines
      ? 'text follows a closing quote (see the options `quote` and `escape`)'
      : undefined;
  }

  #resolveEscapes(): void {
    const raw = this.#raw;
    const bytes = new Uint8Array(raw.subarray(0, this.byteCount));
    const { quote, escape: escaper, normalizesLineEnds, doublesQuotes } = this.dialect;
    for (let field = 0; field < this.firstFields[this.count]; field++) {
      const kind = this.#kinds[field];
      if (kind !== ESCAPED && kind !== PARTLY_QUOTED) continue;
      const end = this.ends[field];
      const start = kind === ESCAPED ? this.starts[field] : this.starts[field] + 1;
      const close = kind === ESCAPED ? end : closingQuote(raw, start, end, this.dialect);
      let written = start;
      for (let at = start; at < end; at++) {
        const byte = raw[at];
        const next = at + 1 < close ? raw[at + 1] : NONE;
        const isEscaper = byte === escaper || (byte === quote && doublesQuotes && kind === ESCAPED);
        if ((isEscaper && (next === quote || next === byte)) || (normalizesLineEnds && byte === CR && next === LF))
          at++;
        bytes[written++] = raw[at];
      }
      this.ends[field] = written;
    }
    this.bytes = bytes;
  }

  #trimEnds(): void {
    const { bytes, starts, ends } = this;
    for (let field = 0; field < this.firstFields[this.count]; field++)
      while (!this.isQuoted(field) && ends[field] > starts[field] && bytes[ends[field] - 1] <= SPACE) ends[field]--;
  }

  /** Appends the text to a copy of the bytes, and points the fields at it. */
  #replaceEmptyValues(text: string): void {
    const replacement = Buffer.from(text);
    const bytes = new Uint8Array(this.byteCount + replacement.length);
    bytes.set(this.bytes.subarray(0, this.byteCount));
    bytes.set(replacement, this.byteCount);
    for (let field = 0; field < this.firstFields[this.count]; field++) {
      if (!this.isQuoted(field) || this.ends[field] > this.starts[field]) continue;
      this.starts[field] = this.byteCount;
      this.ends[field] = bytes.length;
    }
    this.bytes = bytes;
  }
}
