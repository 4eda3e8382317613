// Finds and parses the records of a JSON file: one per line, or objects that span lines, alone or in an array.

import type { Json } from '../../core/json-reader.js';
import { bufferOf } from '../../core/value-text.js';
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
  SPACE,
  sampleOf,
  scanWindows,
  splitRanges,
  type TextSource,
  type Window,
} from '../text/source.js';
import { JsonSyntaxError, membersOf, parseJson } from './parse.js';

export type Layout = Readonly<{ source: TextSource; isLines: boolean; bytesPerRow: number }>;
export type Location = Readonly<{ layout: Layout; range: ByteRange }>;
/** `members` are absent for a malformed record that PERMISSIVE mode lets through. */
export type JsonRecord = Readonly<{ text: string; offset: number; members?: Map<string, Json> }>;
type Found = Readonly<{ records: readonly JsonRecord[]; byteCount: number }>;

const [QUOTE, APOSTROPHE, BACKSLASH, COMMA, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] =
  Buffer.from('"\'\\,{}[]');
const LAYOUT_SAMPLE_BYTES = 64 << 10;

const endOfLines = (bytes: Uint8Array) =>
  Math.max(bufferOf(bytes).lastIndexOf(LF), bufferOf(bytes).lastIndexOf(CR)) + 1;

function findLines({ bytes, offset, isLast }: Window): Found {
  const byteCount = isLast ? bytes.length : endOfLines(bytes);
  const [buffer, records] = [bufferOf(bytes), [] as JsonRecord[]];
  for (let start = 0, end = 0; start < byteCount; start = ++end) {
    while (end < byteCount && bytes[end] !== LF && bytes[end] !== CR) end++;
    const text = buffer.toString('utf8', start, end);
    if (text.trim() !== '') records.push({ text, offset: offset + start });
  }
  return { records, byteCount };
}

/** Undefined if the value goes on past the bytes. */
function endOfValue(bytes: Uint8Array, start: number): number | undefined {
  for (let at = start, depth = 0, quote = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (quote !== 0) {
      if (byte === BACKSLASH) at++;
      else if (byte === quote) quote = 0;
    } else if (byte === QUOTE || byte === APOSTROPHE) quote = byte;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      if (--depth <= 0) return depth < 0 && at > start ? at : at + 1;
    } else if (depth === 0 && (byte === COMMA || byte === LF)) return at;
  }
  return undefined;
}

/** Steps into an array at the top, so that only one of its elements is held at a time. */
function valueFinder(): (window: Window) => Found {
  let isInArray = false;
  return ({ bytes, offset, isLast }) => {
    const records: JsonRecord[] = [];
    let at = 0;
    while (at < bytes.length) {
      const isBracket = bytes[at] === (isInArray ? CLOSE_BRACKET : OPEN_BRACKET);
      if (isBracket) isInArray = !isInArray;
      const isBetween = isBracket || bytes[at] <= SPACE || bytes[at] === COMMA;
      const end = isBetween ? at + 1 : (endOfValue(bytes, at) ?? (isLast ? bytes.length : undefined));
      if (end === undefined) break;
      if (!isBetween) records.push({ text: bufferOf(bytes).toString('utf8', at, end), offset: offset + at });
      at = end;
    }
    // An array that is never closed was cut short, which an empty record reports.
    if (isLast && isInArray) records.push({ text: '', offset: offset + at });
    return { records, byteCount: at };
  };
}

export const layoutOf = oncePerVersion(async (file, options: Options): Promise<Layout> => {
  const source = await openText(file, options);
  const sample = (await sampleOf(source)).bytes.subarray(0, LAYOUT_SAMPLE_BYTES);
  const text = bufferOf(sample).toString('latin1').trimStart();
  const [first, second = ''] = text.split(/\s*[\r\n]\s*/, 2);
  const goesOn = /[{[,]$/.test(first) && !second.startsWith('{');
  const spansLines =
    first.startsWith('[') ||
    first.endsWith('},') ||
    goesOn ||
    /}\s*{/.test(first.replace(/"(?:[^"\\]|\\.)*("|$)/g, ''));
  const isLines = !(flagOption(options, 'multiLine') ?? spansLines);
  return { source, isLines, bytesPerRow: Math.max(1, sample.length / text.split(isLines ? '\n' : '{').length) };
});

/** As in Spark, a line that holds an array of objects gives a record for each. */
function objectsIn(text: string): Map<string, Json>[] {
  const json = parseJson(text);
  const objects = (Array.isArray(json) ? json : [json]).map(membersOf);
  if (objects.every((object) => object !== undefined)) return objects;
  throw new JsonSyntaxError('a record must be an object', 0);
}

export async function* recordsOf(
  { source, isLines }: Layout,
  range: ByteRange,
  options: Options,
): AsyncIterable<JsonRecord[]> {
  const mode = modeOf(options);
  for await (const { records } of scanWindows(source, range, isLines ? findLines : valueFinder())) {
    const parsed: JsonRecord[] = [];
    for (const { text, offset } of records) {
      try {
        for (const members of objectsIn(text)) parsed.push({ text, offset, members });
      } catch (error) {
        if (!(error instanceof JsonSyntaxError)) throw error;
        if (mode === 'PERMISSIVE') parsed.push({ text, offset });
        if (mode !== 'FAILFAST') continue;
        const before = text.slice(0, error.position);
        const column = before.length - before.lastIndexOf('\n');
        throw await malformedRecord(source, {
          offset: offset + Buffer.byteLength(before),
          column,
          reason: error.message,
        });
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
