// Parses a record of any length in little memory. A parsed value takes up to a hundred times the size of its text, so a
// long array or object is only cut between its members. Each run of members is parsed when it is needed, and dropped.

import { getHeapStatistics } from 'node:v8';
import { SqlError } from '../../core/errors.js';
import { type Json, type JsonDialect, JsonObject, JsonReader, MAX_JSON_DEPTH } from '../../core/json-reader.js';
import { bufferOf } from '../../core/value-text.js';
import { maxStringBytes } from '../text/source.js';
import { CLOSE_BRACE, CLOSE_BRACKET, COMMA, endOfText, mayStartText, OPEN_BRACE, OPEN_BRACKET } from './structure.js';

/** A record up to this length is parsed whole, and so is an array or object within a longer one. */
export const MAX_SHORT_BYTES = 128 << 10;
/** Reading needs no heap for a value, but a function that is given the whole record does. */
const HEAP_PER_VALUE = 64;

export type LazyJson = Json | LongJson;
/** The elements of an array have no names. */
export type Member = readonly [name: string, value: LazyJson];

/** Members from `start` up to a comma or the closing bracket at `end`. Only the last may be `long`. */
type Run = Readonly<{ start: number; end: number; long?: LongJson }>;
type Source = Readonly<{ bytes: Uint8Array; dialect: JsonDialect }>;

export class JsonSyntaxError extends Error {
  constructor(
    message: string,
    /** In the bytes of the record. */
    readonly offset: number,
  ) {
    super(message);
  }
}

/** `offsetOf` turns the number of bytes before a fault in `text` into its place in the record. */
export function parseShort(text: string, dialect: JsonDialect, offsetOf = (byteCount: number) => byteCount): Json {
  const reader = new JsonReader(text, dialect);
  const json = reader.document();
  if (json !== undefined) return json;
  const { reason, position } = reader.problem!;
  throw new JsonSyntaxError(reason, offsetOf(Buffer.byteLength(text.slice(0, position))));
}

function textBetween({ bytes }: Source, start: number, end: number): string {
  const length = end - start;
  if (length <= MAX_SHORT_BYTES * 2 || length <= maxStringBytes()) return bufferOf(bytes).toString('utf8', start, end);
  throw new SqlError(
    'LIMIT_EXCEEDED.RECORD',
    `A JSON string is longer than ${maxStringBytes() >> 20} MB, a sixteenth of Node's heap limit. A quote may not be closed.`,
  );
}

/** Parses the text from `start` to `end` between `before` and `after`, with a null in place of a long value within it. */
function parseAround(source: Source, { start, end, long }: Run, before = '', after = ''): Json {
  const head = before + textBetween(source, start, long?.start ?? end);
  const tail = long ? ` null ${textBetween(source, long.end, end)}` : '';
  return parseShort(head + tail + after, source.dialect, (byteCount) => {
    const offset = start + byteCount - before.length;
    const isInTail = long !== undefined && offset > long.start + 1;
    return Math.min(end, isInTail ? offset + (long.end - long.start) - ' null '.length : offset);
  });
}

/** An array or an object. It refers to the bytes of its record, which must stay as they are. */
export class LongJson {
  readonly isObject: boolean;

  constructor(
    private readonly source: Source,
    readonly start: number,
    readonly end: number,
    private readonly runs: readonly Run[],
  ) {
    this.isObject = source.bytes[start] === OPEN_BRACE;
  }

  /** Some members at a time. Throws a JsonSyntaxError on reaching a malformed one. */
  *memberRuns(): Iterable<Member[]> {
    for (const run of this.runs) {
      const isLast = run === this.runs.at(-1);
      // A run that stops at a comma gets one more member, so that the parser judges that comma as it would in place.
      const parsed = isLast
        ? parseAround(this.source, { ...run, end: this.end }, this.isObject ? '{' : '[')
        : parseAround(this.source, run, this.isObject ? '{' : '[', this.isObject ? ',"":0}' : ',0]');
      const members: Member[] =
        parsed instanceof JsonObject ? [...parsed.entries] : (parsed as Json[]).map((element) => ['', element]);
      if (!isLast) members.pop();
      if (run.long) members.push([members.pop()![0], run.long]);
      yield members;
    }
  }

  *members(): Iterable<Member> {
    for (const run of this.memberRuns()) yield* run;
  }

  assertWellFormed(): void {
    for (const [, value] of this.members()) if (value instanceof LongJson) value.assertWellFormed();
  }
}

/** `valuesLeft` is how many more values the record may have, counting each comma and opening bracket as one. */
type Outlining = Source & { valuesLeft: number };

const maxValueCount = () => Math.floor(getHeapStatistics().heap_size_limit / HEAP_PER_VALUE);

/** Gives the array or object that opens at `start` if it is long, and otherwise where it ends. */
function outline(source: Outlining, start: number, depth: number): LongJson | number {
  const { bytes, dialect } = source;
  if (depth > MAX_JSON_DEPTH) throw new JsonSyntaxError(`values are nested more than ${MAX_JSON_DEPTH} deep`, start);
  const runs: Run[] = [];
  let runStart = start + 1;
  let long: LongJson | undefined;
  for (let at = start + 1; at < bytes.length; at++) {
    const byte = bytes[at];
    if ((byte === COMMA || byte === OPEN_BRACE || byte === OPEN_BRACKET) && source.valuesLeft-- === 0)
      throw new SqlError(
        'LIMIT_EXCEEDED.RECORD',
        `A JSON record has more than ${maxValueCount()} values, one for each ${HEAP_PER_VALUE} bytes of Node's heap limit. Split it into records.`,
      );
    if (mayStartText(byte)) at = Math.max(at, endOfText(bytes, at, dialect) - 1);
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      const inner = outline(source, at, depth + 1);
      if (inner instanceof LongJson && long) throw new JsonSyntaxError("expected ','", at);
      if (inner instanceof LongJson) long = inner;
      at = (inner instanceof LongJson ? inner.end : inner) - 1;
    } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      if (at - start < MAX_SHORT_BYTES) return at + 1;
      return new LongJson(source, start, at + 1, [...runs, { start: runStart, end: at, long }]);
    } else if (byte === COMMA && at - runStart >= MAX_SHORT_BYTES) {
      runs.push({ start: runStart, end: at, long });
      runStart = at + 1;
      long = undefined;
    }
  }
  throw new JsonSyntaxError('a bracket or a quote is never closed', start);
}

/** Checks all of the text, so that reading the value cannot fail for its syntax. */
export function parseLong(bytes: Uint8Array, dialect: JsonDialect): LazyJson {
  const source = { bytes, dialect, valuesLeft: maxValueCount() };
  let start = 0;
  while (start < bytes.length && bytes[start] !== OPEN_BRACE && bytes[start] !== OPEN_BRACKET)
    start = Math.max(start + 1, endOfText(bytes, start, dialect));
  const outlined = start < bytes.length ? outline(source, start, 0) : undefined;
  const long = outlined instanceof LongJson ? outlined : undefined;
  const around = parseAround(source, { start: 0, end: bytes.length, long });
  long?.assertWellFormed();
  return long ?? around;
}
