// The rows of small commits as JSON, which is how the catalog stores them. See docs/storage-format.md.

import { isUtf8 } from 'node:buffer';
import { batchOf, rowsOf } from '../columnar/values.js';
import { type Batch, storedChildTypes } from '../columnar/vector.js';
import { BINARY, type DataType, isBigValued, isFloating } from '../core/types.js';
import type { Value } from '../core/values.js';

export type JsonValue = null | boolean | number | string | Readonly<{ base64: string }> | readonly JsonValue[];
export type JsonRow = readonly JsonValue[];

/** A STRING may hold bytes that are not UTF-8, which a JavaScript string would lose. */
function withBytesForText(type: DataType): DataType {
  switch (type.kind) {
    case 'string':
      return BINARY;
    case 'array':
      return { ...type, element: withBytesForText(type.element) };
    case 'map':
      return { ...type, key: withBytesForText(type.key), value: withBytesForText(type.value) };
    case 'struct':
      return { ...type, fields: type.fields.map((child) => ({ ...child, type: withBytesForText(child.type) })) };
    default:
      return type;
  }
}

function toJson(value: Value): JsonValue {
  if (typeof value === 'bigint') return String(value);
  if (Object.is(value, -0)) return '-0';
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (Array.isArray(value)) return value.map(toJson);
  if (!(value instanceof Uint8Array)) return value as JsonValue;
  const bytes = Buffer.from(value);
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') };
}

function fromJson(json: JsonValue, type: DataType): Value {
  if (json === null) return null;
  if (Array.isArray(json)) {
    const children = storedChildTypes(type);
    return json.map((child, i) => fromJson(child, children[type.kind === 'struct' ? i : 0]));
  }
  if (typeof json === 'object') return Buffer.from((json as { base64: string }).base64, 'base64');
  if (type.kind === 'binary') return Buffer.from(json as string);
  if (isBigValued(type)) return BigInt(json);
  return isFloating(type) ? Number(json) : json;
}

export const encodeRows = (batch: Batch, types: readonly DataType[]): JsonRow[] =>
  rowsOf(batch, types.map(withBytesForText)).map((row) => row.map(toJson));

export function decodeRows(rows: readonly JsonRow[], types: readonly DataType[]): Batch {
  const readAs = types.map(withBytesForText);
  return batchOf(
    rows.map((row) => row.map((json, i) => fromJson(json, readAs[i]))),
    readAs,
  );
}
