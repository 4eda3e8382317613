// From a file's JSON to values of a type that is not nested. Numbers keep their text, and so all their digits.
import { type Json, JsonNumber } from '../../core/json-reader.js';
import { type DataType, isNumeric } from '../../core/types.js';
import type { JsonConverter } from '../../functions/formats/json-conversion.js';
import { printJson } from '../../functions/formats/json-text.js';
import type { ReadRequest } from '../format.js';
import { textParser } from '../text/value-parsers.js';

/** Compact text, with numbers as they were written. */
export const jsonAsWritten = (json: Json) =>
  printJson(json, (scalar) => (scalar instanceof JsonNumber ? scalar.text : JSON.stringify(scalar)));

/** A string gives its contents, and any other value its JSON. */
export const textOfJson = (json: Json) => (typeof json === 'string' ? json : jsonAsWritten(json));

export function scalarConverter(type: DataType, { options, expiry }: ReadRequest): JsonConverter {
  if (type.kind === 'string') return textOfJson;
  if (type.kind === 'binary')
    return (json) => (typeof json === 'string' && /^[\w+/-]*=*$/.test(json) ? Buffer.from(json, 'base64') : undefined);
  const parse = textParser(type, options, undefined, expiry);
  return (json) => {
    if (typeof json === 'string') return json === '' ? null : (parse(json) ?? undefined);
    if (!(json instanceof JsonNumber)) return typeof json === 'boolean' && type.kind === 'boolean' ? json : undefined;
    if (type.kind === 'double') return json.value;
    if (type.kind === 'timestamp' && /^-?\d{1,12}$/.test(json.text)) return BigInt(json.text) * 1_000_000n;
    return isNumeric(type) ? (parse(json.text) ?? undefined) : undefined;
  };
}
