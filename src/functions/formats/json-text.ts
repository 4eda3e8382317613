// JSON text as Spark's functions read and print it.

import { guardHeap } from '../../core/heap-guard.js';
import { type Json, type JsonDialect, JsonNumber, JsonObject, JsonReader } from '../../core/json-reader.js';
import { formatDouble } from '../../core/value-text.js';

/** What the functions without options accept. */
export const LENIENT_JSON = { singleQuotes: true, controlCharacters: true, nonNumericNumbers: false };

/** By Spark's options. `flag` gives the value of one, or else the default that it is passed. */
export const jsonDialect = (flag: (name: string, initial: boolean) => boolean): JsonDialect => ({
  singleQuotes: flag('allowSingleQuotes', true),
  nonNumericNumbers: flag('allowNonNumericNumbers', true),
  controlCharacters: flag('allowUnquotedControlChars', false),
  comments: flag('allowComments', false),
  unquotedNames: flag('allowUnquotedFieldNames', false),
  leadingZeros: flag('allowNumericLeadingZeros', false),
  anyEscape: flag('allowBackslashEscapingAnyCharacter', false),
});

/** What the tree of a document with many short values takes. */
const HEAP_BYTES_PER_CHARACTER = 24;

/** The first value in the text, or undefined if that is malformed. What follows it is not read. */
export function parseJson(text: string, dialect: JsonDialect): Json | undefined {
  guardHeap(text.length * HEAP_BYTES_PER_CHARACTER);
  return new JsonReader(text, dialect).value(0);
}

export const quoteJson = (text: string) =>
  JSON.stringify(text).replace(/\\(?:u(00..)|.)/g, (found, digits?: string) =>
    digits ? `\\u${digits.toUpperCase()}` : found,
  );

export const doubleJson = (value: number) => (Number.isFinite(value) ? formatDouble(value) : `"${value}"`);

type Scalar = Exclude<Json, JsonObject | Json[]>;

/** As in Spark, a number with a fraction or an exponent passes through a double. */
function scalarAsInSpark(json: Scalar): string {
  if (typeof json === 'string') return quoteJson(json);
  if (json instanceof JsonNumber) return json.isWhole ? String(BigInt(json.text)) : doubleJson(json.value);
  return String(json);
}

/** Compact text. `printScalar` also prints the names in objects. */
export function printJson(json: Json, printScalar = scalarAsInSpark): string {
  if (json instanceof JsonObject)
    return `{${json.entries.map(([key, value]) => `${printScalar(key)}:${printJson(value, printScalar)}`)}}`;
  return Array.isArray(json) ? `[${json.map((element) => printJson(element, printScalar))}]` : printScalar(json);
}

export const unquotedJson = (json: Json) => (typeof json === 'string' ? json : printJson(json));
