// Finds and parses the records of a JSON file: one per line, or objects that span lines, alone or in an array.
import { SqlError } from '../../core/errors.js';
import { type JsonDialect, JsonObject } from '../../core/json-reader.js';
import { bufferOf } from '../../core/value-text.js';
import { jsonDialect } from '../../functions/formats/json-text.js';
import type { Options } from '../../logical/syntax.js';
import { flagOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { malformedRecord, modeOf } from '../text/malformed.js';
import {
  type ByteRange,
  CR,
  LF,
  type OnRange,
  openText,
  recordTooLarge,
  SPACE,
  sampleOf,
  scanWindows,
  splitRanges,
  type TextSource,
  type Window,
} from '../text/source.js';
import { JsonSyntaxError, type LazyJson, LongJson, MAX_SHORT_BYTES, parseLong, parseShort } from './long-json.js';
import { CLOSE_BRACKET, COMMA, endOfText, endOfValue, OPEN_BRACKET, SLASH } from './structure.js';

export type Layout = Readonly<{ source: TextSource; isLines: boolean; bytesPerRow: number }>;
export type Location = Readonly<{ layout: Layout; range: ByteRange }>;

/** A long record has bytes for its text. Like its object, they last only until more records are asked for. */
type Found = Readonly<{ text: string | Buffer; offset: number }>;
/** `object` is absent for a malformed record that PERMISSIVE mode lets through. */
export type JsonRecord = Found & Readonly<{ object?: JsonObject | LongJson }>;
type Finder = (window: Window) => Readonly<{ records: readonly Found[]; byteCount: number }>;

const LAYOUT_SAMPLE_BYTES = 64 << 10;
/** One scan starts no record beyond this, which bounds the parsed records that are held at a time. */
const MAX_SCAN_BYTES = 128 << 10;
const LEADING_COMMENTS = /^(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)*/;

/** Files may have control characters in strings and trailing commas, which Spark refuses. */
const dialectOf = (options: Options): JsonDialect => ({
  ...jsonDialect((name, initial) => flagOption(options, name) ?? initial),
  controlCharacters: flagOption(options, 'allowUnquotedControlChars') ?? true,
  trailingCommas: true,
});

const endOfLines = (bytes: Uint8Array) =>
  Math.max(bufferOf(bytes).lastIndexOf(LF), bufferOf(bytes).lastIndexOf(CR)) + 1;

const textOf = (buffer: Buffer, start: number, end: number) =>
  end - start > MAX_SHORT_BYTES ? buffer.subarray(start, end) : buffer.toString('utf8', start, end);

function lineFinder({ comments }: JsonDialect): Finder {
  const isBlank = (text: string | Buffer) =>
    typeof text === 'string' && (comments ? text.replace(LEADING_COMMENTS, '') : text.trim()) === '';
  return ({ bytes, offset, isLast }) => {
    const buffer = bufferOf(bytes);
    const records: Found[] = [];
    let start = 0;
    while (start < Math.min(bytes.length, MAX_SCAN_BYTES)) {
      let end = start;
      while (end < bytes.length && bytes[end] !== LF && bytes[end] !== CR) end++;
      if (end === bytes.length && !isLast) break;
      const text = textOf(buffer, start, end);
      if (!isBlank(text)) records.push({ text, offset: offset + start });
      start = Math.min(end + 1, bytes.length);
    }
    return { records, byteCount: start };
  };
}

/** Steps into an array at the top, so that only some of its elements are held at a time. */
function valueFinder(dialect: JsonDialect): Finder {
  let isInArray = false;
  return ({ bytes, offset, isLast }) => {
    const buffer = bufferOf(bytes);
    const records: Found[] = [];
    let at = 0;
    while (at < Math.min(bytes.length, MAX_SCAN_BYTES)) {
      const isBracket = bytes[at] === (isInArray ? CLOSE_BRACKET : OPEN_BRACKET);
      if (isBracket) isInArray = !isInArray;
      if (isBracket || bytes[at] <= SPACE || bytes[at] === COMMA) {
        at++;
        continue;
      }
      const commentEnd = bytes[at] === SLASH ? endOfText(bytes, at, dialect) : at;
      const end = commentEnd > at ? commentEnd : (endOfValue(bytes, at, dialect) ?? bytes.length);
      if (end === bytes.length && !isLast) break;
      if (commentEnd === at) records.push({ text: textOf(buffer, at, end), offset: offset + at });
      at = end;
    }
    // An array that is never closed was cut short, which an empty record reports.
    if (isLast && at === bytes.length && isInArray) records.push({ text: '', offset: offset + at });
    return { records, byteCount: at };
  };
}

export const layoutOf = oncePerVersion(async (file, options: Options): Promise<Layout> => {
  const source = await openText(file, options);
  const sample = (await sampleOf(source)).bytes.subarray(0, LAYOUT_SAMPLE_BYTES);
  const whole = bufferOf(sample).toString('latin1');
  const text = dialectOf(options).comments ? whole.replace(LEADING_COMMENTS, '') : whole.trimStart();
  const [first, second = ''] = text.split(/[\r\n]\s*/, 2).map((line) => line.trimEnd());
  const goesOn = /[{[,](\s*\/[/*][^"]*)?$/.test(first) && !second.startsWith('{');
  const spansLines =
    first.startsWith('[') ||
    first.endsWith('},') ||
    goesOn ||
    /}\s*{/.test(first.replace(/"(?:[^"\\]|\\.)*("|$)/g, ''));
  const isLines = !(flagOption(options, 'multiLine') ?? spansLines);
  return { source, isLines, bytesPerRow: Math.max(1, sample.length / text.split(isLines ? '\n' : '{').length) };
});

const isObject = (json: LazyJson): json is JsonObject | LongJson =>
  json instanceof JsonObject || (json instanceof LongJson && json.isObject);

function assertObjects(values: readonly LazyJson[]): void {
  if (!values.every(isObject)) throw new JsonSyntaxError('a record must be an object', 0);
}

function* elementRunsOf(array: LongJson): Iterable<LazyJson[]> {
  for (const members of array.memberRuns()) yield members.map(([, element]) => element);
}

/** As in Spark, a line that holds an array of objects gives a record for each. They come some at a time. */
function objectRunsIn(text: string | Buffer, dialect: JsonDialect): Iterable<LazyJson[]> {
  const json = typeof text === 'string' ? parseShort(text, dialect) : parseLong(text, dialect);
  if (json instanceof LongJson && !json.isObject) {
    for (const elements of elementRunsOf(json)) assertObjects(elements);
    return elementRunsOf(json);
  }
  const objects = Array.isArray(json) ? json : [json];
  assertObjects(objects);
  return [objects];
}

function syntaxFailure(source: TextSource, { text, offset }: Found, error: JsonSyntaxError): Promise<SqlError> {
  const before = (typeof text === 'string' ? Buffer.from(text) : text).subarray(0, error.offset);
  const lineBefore = before.subarray(before.lastIndexOf(LF) + 1);
  // Every character has one byte that is not of the form 10xxxxxx.
  const column = lineBefore.reduce((count, byte) => count + Number((byte & 0xc0) !== 0x80), 1);
  return malformedRecord(source, { offset: offset + error.offset, column, reason: error.message });
}

/** Gives an error about a limit the place of the record that exceeds it. */
export async function located(error: unknown, source: TextSource, { offset }: Found): Promise<unknown> {
  const isLimit = error instanceof SqlError && error.condition === 'LIMIT_EXCEEDED.RECORD';
  return isLimit ? recordTooLarge(source, offset, error.reason) : error;
}

export async function* recordsOf(
  { source, isLines }: Layout,
  range: ByteRange,
  options: Options,
): AsyncIterable<JsonRecord[]> {
  const mode = modeOf(options);
  const dialect = dialectOf(options);
  for await (const { records } of scanWindows(source, range, isLines ? lineFinder(dialect) : valueFinder(dialect))) {
    const parsed: JsonRecord[] = [];
    for (const found of records) {
      const { text, offset } = found;
      let runs: Iterable<LazyJson[]> = [];
      try {
        runs = objectRunsIn(text, dialect);
      } catch (error) {
        if (!(error instanceof JsonSyntaxError)) throw await located(error, source, found);
        if (mode === 'FAILFAST') throw await syntaxFailure(source, found, error);
        if (mode === 'PERMISSIVE') parsed.push(found);
      }
      for (const objects of runs) {
        for (const object of objects) parsed.push({ text, offset, object: object as JsonObject | LongJson });
        if (typeof text !== 'string') yield parsed.splice(0);
      }
    }
    yield parsed;
  }
}

/** Inference and reading share them, since finding them takes a pass over the file. */
export const rangesOf = oncePerVersion(
  async (_, { source, isLines }: Layout, onRange?: OnRange): Promise<ByteRange[]> =>
    isLines ? splitRanges(source, { start: source.start }, endOfLines, onRange) : [{ start: source.start }],
);
