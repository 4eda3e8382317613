// JSON text as Spark's functions read and print it.
import { type Json, type JsonDialect, JsonNumber, JsonObject, JsonReader } from '../../core/json-reader.js';
import { formatDouble } from '../../core/value-text.js';

/** What the functions without options accept. */
export const LENIENT_JSON = { singleQuotes: true, controlCharacters: true, nonNumericNumbers: false };

/** The first value in the text, or undefined if that is malformed. What follows it is not read. */
export const parseJson = (text: string, dialect: JsonDialect) => new JsonReader(text, dialect).value(0);

export const quoteJson = (text: string) =>
  JSON.stringify(text).replace(/\\(?:u(00..)|.)/g, (found, digits?: string) =>
    digits ? `\\u${digits.toUpperCase()}` : found,
  );

export const doubleJson = (value: number) => (Number.isFinite(value) ? formatDouble(value) : `"${value}"`);

/** Compact text. As in Spark, a number with a fraction or an exponent passes through a double. */
export function printJson(json: Json): string {
  if (typeof json === 'string') return quoteJson(json);
  if (json instanceof JsonNumber) return json.isWhole ? String(BigInt(json.text)) : doubleJson(json.value);
  if (json instanceof JsonObject)
    return `{${json.entries.map(([key, value]) => `${quoteJson(key)}:${printJson(value)}`)}}`;
  return Array.isArray(json) ? `[${json.map(printJson)}]` : String(json);
}

export const unquotedJson = (json: Json) => (typeof json === 'string' ? json : printJson(json));
