// Finds the records and fields of CSV text in its bytes.
import { bufferOf } from '../../core/value-text.js';
import { CR, LF, SPACE, TAB, type Window } from '../text/source.js';
import { findStops } from './stops.js';

/** Characters are bytes here, or NONE. */
export type Dialect = Readonly<{
  delimiter: Uint8Array;
  quote: number;
  /** Before a quote or itself, within quotes. A doubled quote needs none. */
  escape: number;
  comment: number;
  trimsStart: boolean;
  trimsEnd: boolean;
  /** In a file with Windows line ends, those within quotes become LF too. */
  normalizesLineEnds: boolean;
}>;

export const NONE = -1;
const [BARE, QUOTED, ESCAPED] = [0, 1, 2];

/** The next window is about as long, and should not need new arrays. */
const withRoom = (length: number) => length + (length >> 3) + 1;

/** Where the quoted text that begins at `start` ends, or NONE if it does not within `bytes`. */
function closingQuote(bytes: Uint8Array, start: number, { quote, escape: escaper }: Dialect): number {
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte !== quote && byte !== escaper) continue;
    const next = at + 1 < bytes.length ? bytes[at + 1] : NONE;
    if (next === quote || next === byte) at++;
    else if (byte === quote) return at;
  }
  return NONE;
}

/** The whole records of one window. Its arrays are reused by the next scan. Empty lines are no records. */
export class Records {
  /** The window's bytes, with escapes resolved in place. */
  bytes: Uint8Array = new Uint8Array(0);
  offset = 0;
  count = 0;
  byteCount = 0;
  /** Record r has the fields from `firstFields[r]` up to `firstFields[r + 1]`. */
  firstFields = new Int32Array(0);
  recordStarts = new Int32Array(0);
  starts = new Int32Array(0);
  ends = new Int32Array(0);
  /** By record: the first field with a stray or missing quote. */
  readonly problems = new Map<number, Readonly<{ field: number; reason: string }>>();
  #kinds = new Uint8Array(0);
  #raw: Uint8Array = this.bytes;
  #text = bufferOf(this.bytes);
  #hasEscapes = false;
  /** Where a field may end, in order; the last is the end of the window. */
  #stops = new Int32Array(0);
  #nextStop = 0;

  constructor(readonly dialect: Dialect) {}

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
    const last = this.firstFields[record + 1] - 1;
    const start = this.starts[last];
    let end = this.isQuoted(last) ? closingQuote(this.#raw, start, this.dialect) : this.ends[last];
    while (end < this.#raw.length && this.#raw[end] !== LF && this.#raw[end] !== CR) end++;
    return bufferOf(this.#raw).toString('utf8', this.recordStarts[record], end);
  }

  /** Whether a record has at most unquoted spaces in its fields from `position` on. */
  isBlankFrom(record: number, position: number): boolean {
    for (let field = this.firstFields[record] + position; field < this.firstFields[record + 1]; field++) {
      for (let at = this.starts[field]; at < this.ends[field]; at++)
        if (this.bytes[at] > SPACE || this.isQuoted(field)) return false;
    }
    return true;
  }

  scan({ bytes, offset, isLast }: Window, maxCount = bytes.length): this {
    [this.bytes, this.#raw, this.offset, this.count, this.#hasEscapes] = [bytes, bytes, offset, 0, false];
    this.problems.clear();
    if (this.#stops.length <= bytes.length) this.#stops = new Int32Array(withRoom(bytes.length));
    const stopCount = findStops(bytes, this.dialect.delimiter[0], this.#stops);
    if (this.starts.length <= stopCount) this.#allocate(withRoom(stopCount));
    this.#kinds.fill(BARE, 0, stopCount);
    this.#nextStop = 0;
    let at = 0;
    while (at < bytes.length && this.count < maxCount) {
      const first = bytes[at];
      const end =
        first === LF || first === CR
          ? at + 1
          : first === this.dialect.comment
            ? lineEnd(bytes, at, isLast)
            : this.#scanRecord(at, isLast);
      if (end === NONE) break;
      at = end;
    }
    this.byteCount = at;
    this.problems.delete(this.count);
    if (this.#hasEscapes) this.#resolveEscapes();
    if (this.dialect.trimsEnd) this.#trimEnds();
    this.#text = bufferOf(this.bytes);
    return this;
  }

  #allocate(size: number): void {
    [this.firstFields, this.recordStarts, this.starts, this.ends] = Array.from(
      { length: 4 },
      () => new Int32Array(size),
    );
    this.#kinds = new Uint8Array(size);
  }

  /** Returns where the record ends, or NONE if it may go on in the next window. */
  #scanRecord(start: number, isLast: boolean): number {
    const { bytes, starts, ends, dialect } = this;
    const { quote, delimiter, trimsStart } = dialect;
    const kinds = this.#kinds;
    const stops = this.#stops;
    const length = bytes.length;
    const separator = delimiter[0];
    const delimiterLength = delimiter.length;
    let field = this.firstFields[this.count];
    let stop = this.#nextStop;
    const isSimple = delimiterLength === 1 && !trimsStart;
    for (let at = start; ; at += delimiterLength) {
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
      if (trimsStart) while (at < length && bytes[at] !== separator && (bytes[at] === SPACE || bytes[at] === TAB)) at++;
      starts[field] = at;
      if (at < length && bytes[at] === quote) at = this.#scanQuoted(at, field);
      while (stops[stop] < at) stop++;
      if (delimiterLength > 1)
        while (bytes[stops[stop]] === separator && !startsWith(bytes, stops[stop], delimiter)) stop++;
      at = stops[stop++];
      if (kinds[field] === BARE) ends[field] = at;
      field++;
      if (at < length && bytes[at] === separator) continue;
      if (at === length && !isLast) return NONE;
      this.#nextStop = stop;
      this.recordStarts[this.count] = start;
      this.firstFields[++this.count] = field;
      return at;
    }
  }

  /** A field that is not properly quoted stays bare, so PERMISSIVE mode sees its text as it is. */
  #scanQuoted(open: number, field: number): number {
    const { bytes, dialect } = this;
    const close = closingQuote(bytes, open + 1, dialect);
    let next = close === NONE ? bytes.length : close + 1;
    while (next < bytes.length && bytes[next] === SPACE && dialect.delimiter[0] !== SPACE) next++;
    const endsField =
      next === bytes.length || bytes[next] === LF || bytes[next] === CR || startsWith(bytes, next, dialect.delimiter);
    if (close === NONE || !endsField) {
      const reason =
        close === NONE
          ? 'a quote is never closed'
          : 'text follows a closing quote (see the options `quote` and `escape`)';
      if (!this.problems.has(this.count)) this.problems.set(this.count, { field, reason });
      return next;
    }
    let kind = QUOTED;
    for (let at = open + 1; at < close; at++)
      if (bytes[at] === dialect.quote || bytes[at] === dialect.escape || bytes[at] === CR) kind = ESCAPED;
    this.#hasEscapes ||= kind === ESCAPED;
    this.#kinds[field] = kind;
    this.starts[field] = open + 1;
    this.ends[field] = close;
    return next;
  }

  #resolveEscapes(): void {
    const [raw, bytes] = [this.#raw, this.#raw.slice()];
    const { quote, escape: escaper, normalizesLineEnds } = this.dialect;
    for (let field = 0; field < this.firstFields[this.count]; field++) {
      if (this.#kinds[field] !== ESCAPED) continue;
      let written = this.starts[field];
      for (let at = written; at < this.ends[field]; at++) {
        const [byte, next] = [raw[at], raw[at + 1]];
        const escapes = (byte === quote || byte === escaper) && (next === quote || next === byte);
        if (escapes || (normalizesLineEnds && byte === CR && next === LF)) at++;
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
}

export function startsWith(bytes: Uint8Array, at: number, prefix: Uint8Array): boolean {
  for (let i = 0; i < prefix.length; i++) if (bytes[at + i] !== prefix[i]) return false;
  return true;
}

function lineEnd(bytes: Uint8Array, start: number, isLast: boolean): number {
  for (let at = start; at < bytes.length; at++) if (bytes[at] === LF || bytes[at] === CR) return at;
  return isLast ? bytes.length : NONE;
}

/** Where the last whole record ends. Jumping from quote to quote is many times faster than finding every field. */
export function endOfRecords(bytes: Uint8Array, records: Records): number {
  const { dialect } = records;
  const buffer = bufferOf(bytes);
  if (dialect.comment !== NONE || dialect.trimsStart || dialect.delimiter.length > 1 || !buffer.includes(LF))
    return records.scan({ bytes, offset: 0, isLast: false }).byteCount;
  const quoted: number[] = [];
  for (
    let at = dialect.quote === NONE ? NONE : buffer.indexOf(dialect.quote);
    at !== NONE;
    at = buffer.indexOf(dialect.quote, at + 1)
  ) {
    const before = at === 0 ? LF : bytes[at - 1];
    if (before !== dialect.delimiter[0] && before !== LF && before !== CR) continue;
    const close = closingQuote(bytes, at + 1, dialect);
    quoted.push(at, close === NONE ? bytes.length : close);
    at = quoted[quoted.length - 1];
  }
  let end = buffer.lastIndexOf(LF);
  for (let i = quoted.length - 2; i >= 0 && end < quoted[i + 1]; i -= 2)
    if (end > quoted[i]) end = buffer.lastIndexOf(LF, quoted[i]);
  return end + 1;
}
