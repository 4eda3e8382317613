// The type that Spark infers for JSON.
import { asDecimal, digitCount, parseDecimal } from '../../core/decimal.js';
import { type Json, JsonNumber, JsonObject } from '../../core/json-reader.js';
import {
  arrayType,
  BIGINT,
  BOOLEAN,
  type DataType,
  DOUBLE,
  decimalType,
  field,
  isNumeric,
  MAX_PRECISION,
  STRING,
  sameType,
  structType,
  TIMESTAMP,
  VOID,
} from '../../core/types.js';
import { rangeTest } from '../ranges.js';
import type { RecordOptions } from './record-options.js';

const sortedStruct = (fields: readonly (readonly [string, DataType])[]) =>
  structType(fields.toSorted(([a], [b]) => Number(a > b) - Number(a < b)).map(([name, type]) => field(name, type)));

function merged(a: DataType, b: DataType): DataType {
  if (a.kind === 'void') return b;
  if (b.kind === 'void' || sameType(a, b)) return a;
  if (a.kind === 'array' && b.kind === 'array') return arrayType(merged(a.element, b.element));
  if (a.kind === 'struct' && b.kind === 'struct') {
    const types = new Map<string, DataType>();
    for (const { name, type } of [...a.fields, ...b.fields]) types.set(name, merged(types.get(name) ?? VOID, type));
    return sortedStruct([...types]);
  }
  if (!isNumeric(a) || !isNumeric(b)) return STRING;
  if (a.kind === 'double' || b.kind === 'double') return DOUBLE;
  const x = asDecimal(a);
  const y = asDecimal(b);
  const scale = Math.max(x.scale, y.scale);
  const precision = Math.max(x.precision - x.scale, y.precision - y.scale) + scale;
  return precision > MAX_PRECISION ? DOUBLE : decimalType(precision, scale);
}

function exactType(text: string): DataType | undefined {
  const parsed = parseDecimal(text);
  const precision = parsed && parsed.scale >= 0 ? Math.max(digitCount(parsed.unscaled), parsed.scale) : undefined;
  return precision && precision <= MAX_PRECISION ? decimalType(precision, parsed!.scale) : undefined;
}

function typeOf(json: Json, options: RecordOptions): DataType {
  if (json === null || json === '') return VOID;
  if (json instanceof JsonObject)
    return sortedStruct(json.entries.map(([key, value]) => [key, typeOf(value, options)]));
  if (Array.isArray(json)) return arrayType(json.map((item) => typeOf(item, options)).reduce(merged, VOID));
  const prefersDecimal = options.flag('prefersDecimal');
  if (typeof json === 'string') {
    const isTimestamp = options.flag('inferTimestamp') && options.datetimeReader(TIMESTAMP)(json) !== undefined;
    return (prefersDecimal ? exactType(json.replaceAll(',', '')) : undefined) ?? (isTimestamp ? TIMESTAMP : STRING);
  }
  if (options.flag('primitivesAsString')) return STRING;
  if (!(json instanceof JsonNumber)) return BOOLEAN;
  if (json.isWhole && rangeTest(BIGINT)(BigInt(json.text))) return BIGINT;
  return (json.isWhole || prefersDecimal ? exactType(json.text) : undefined) ?? DOUBLE;
}

/** Unknown types become strings or are dropped, and structs without fields are dropped. */
function settled(type: DataType, dropsUnknown: boolean): DataType | undefined {
  if (type.kind === 'array') {
    const element = settled(type.element, dropsUnknown);
    return element && arrayType(element);
  }
  if (type.kind !== 'struct') return type.kind !== 'void' ? type : dropsUnknown ? undefined : STRING;
  const fields = type.fields.flatMap((child) => {
    const own = child.name === '' ? undefined : settled(child.type, dropsUnknown);
    return own ? [field(child.name, own)] : [];
  });
  return fields.length > 0 ? structType(fields) : undefined;
}

export function inferJsonType(json: Json, options: RecordOptions): DataType {
  const type = typeOf(json, options);
  const holdsStructs = type.kind === 'array' && type.element.kind === 'struct';
  const empty = type.kind === 'struct' ? structType([]) : holdsStructs ? arrayType(structType([])) : STRING;
  return settled(type, options.flag('dropFieldIfAllNull')) ?? empty;
}
