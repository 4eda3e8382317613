// From Arrow to vectors. The vectors may share memory with the Arrow data.
import type * as Arrow from 'apache-arrow';
import { floorDiv } from '../core/calendar.js';
import { formatLocalTimestamp } from '../core/datetime-text.js';
import { unsupported } from '../core/errors.js';
import * as types from '../core/types.js';
import type { Value } from '../core/values.js';
import { arena } from './allocator.js';
import { arrow } from './arrow-library.js';
import { concatFlat } from './concat.js';
import { sequence, take } from './select.js';
import { vectorOf } from './values.js';
import {
  type Batch,
  type FlatVector,
  indexedVector,
  listVector,
  type Nulls,
  numberVector,
  structVector,
  textVector,
  type Vector,
} from './vector.js';

const SIGNED: Readonly<Record<number, types.DataType>> = {
  8: types.TINYINT,
  16: types.SMALLINT,
  32: types.INT,
  64: types.BIGINT,
};
const NANOS_PER_UNIT = [1_000_000_000n, 1_000_000n, 1000n, 1n];
const MILLIS_PER_DAY = 86_400_000n;

const fieldOf = ({ name, type, nullable }: Arrow.Field) => types.field(name, typeOfArrow(type), nullable);
export const fieldsOfArrow = (schema: Arrow.Schema): types.Field[] => schema.fields.map(fieldOf);

/** The library gives the wrong types in the schema of a batch whose columns share a name, but not in its data. */
export const fieldsOfArrowTable = ({ schema, batches }: Arrow.Table): types.Field[] =>
  (batches[0]?.data.type.children ?? schema.fields).map(fieldOf);

function typeOfArrow(type: Arrow.DataType): types.DataType {
  const { Type, Precision, IntervalUnit } = arrow();
  const details = type as Arrow.DataType &
    Partial<Record<'bitWidth' | 'precision' | 'scale' | 'unit', number> & { isSigned: boolean; timezone: string }>;
  const { bitWidth = 0, precision = 0, scale = 0 } = details;
  switch (type.typeId) {
    case Type.Null:
      return types.VOID;
    case Type.Bool:
      return types.BOOLEAN;
    case Type.Int:
      return SIGNED[details.isSigned ? bitWidth : bitWidth * 2] ?? types.decimalType(20, 0);
    case Type.Float:
      return precision === Precision.DOUBLE ? types.DOUBLE : types.FLOAT;
    case Type.Decimal:
      if (precision > types.MAX_PRECISION || scale < 0 || scale > precision) break;
      return types.decimalType(precision, scale);
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
    case Type.Time:
      return types.STRING;
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
    case Type.FixedSizeBinary:
      return types.BINARY;
    case Type.Date:
      return types.DATE;
    case Type.Timestamp:
      return details.timezone ? types.TIMESTAMP : types.TIMESTAMP_NTZ;
    case Type.Duration:
      return types.DAY_TIME;
    case Type.Interval:
      return details.unit === IntervalUnit.YEAR_MONTH ? types.YEAR_MONTH : types.CALENDAR_INTERVAL;
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList:
      return types.arrayType(typeOfArrow(type.children[0].type));
    case Type.Map: {
      const [key, value] = (type.children[0].type as Arrow.Struct).children;
      return types.mapType(typeOfArrow(key.type), typeOfArrow(value.type));
    }
    case Type.Struct:
      return types.structType(type.children.map(({ name, type: child }) => types.field(name, typeOfArrow(child))));
    case Type.Dictionary:
      return typeOfArrow((type as Arrow.Dictionary).dictionary);
  }
  throw unsupported(`The Arrow type ${type}`);
}

const nullsOf = (data: Arrow.Data): Nulls =>
  data.nullCount === 0 ? null : new Uint8Array(data.length).map((_, row) => Number(!data.getValid(row)));

function offsetsOf({ valueOffsets, length, stride }: Arrow.Data): Int32Array {
  if (valueOffsets instanceof Int32Array && valueOffsets.length > length) return valueOffsets.subarray(0, length + 1);
  // A list of fixed size has a stride in place of offsets.
  return new Int32Array(length + 1).map((_, row) => Number(valueOffsets?.[row] ?? row * stride));
}

function intervalReader({ values, stride }: Arrow.Data): (row: number) => Value {
  if (stride === 2) return (row) => [0, values[row * 2], BigInt(values[row * 2 + 1]) * 1000n];
  const nanos = (row: number) => (BigInt(values[row * 4 + 3]) << 32n) | BigInt(values[row * 4 + 2] >>> 0);
  return (row) => [values[row * 4], values[row * 4 + 1], nanos(row) / 1000n];
}

/** The library drops a leading U+FEFF when it decodes text, so text is taken as the bytes that it is. */
function asBytes(data: Arrow.Data): Arrow.Data {
  const { Type, LargeBinary, BinaryView } = arrow();
  if (data.typeId === Type.LargeUtf8) return data.clone(new LargeBinary());
  return data.typeId === Type.Utf8View ? data.clone(new BinaryView()) : data;
}

/** The library's own `get` rounds timestamps and leaves decimals as words, so those are read from the buffers. */
function valueReader(data: Arrow.Data, type: types.DataType): (row: number) => Value {
  const { values, stride } = data;
  const micros = (row: number) =>
    floorDiv(BigInt(values[row]) * NANOS_PER_UNIT[(data.type as Arrow.Timestamp).unit], 1000n);
  if (data.typeId === arrow().Type.Time) return (row) => formatLocalTimestamp(micros(row)).split(' ')[1];
  if (data.typeId === arrow().Type.Decimal)
    return (row) => {
      const words: Uint32Array = values.subarray(row * stride, (row + 1) * stride);
      return BigInt.asIntN(
        stride * 32,
        words.reduceRight((sum, word) => (sum << 32n) | BigInt(word), 0n),
      );
    };
  if (types.isTimestamp(type) || type.kind === 'dayTimeInterval') return micros;
  if (type.kind === 'calendarInterval') return intervalReader(data);
  if (type.kind === 'date')
    return (row) => (typeof values[row] === 'bigint' ? Number(floorDiv(values[row], MILLIS_PER_DAY)) : values[row]);
  if (types.isBigValued(type)) return (row) => BigInt(values[row]);
  if (type.kind === 'yearMonthInterval') return (row) => values[row];
  const vector = new (arrow().Vector)([asBytes(data)]);
  return (row) => vector.get(row);
}

function dictionaryVector(data: Arrow.Data, type: types.DataType): Vector {
  const entries = concatFlat([...data.dictionary!.data.map(vectorOfArrow), vectorOf([null], type)]);
  const rows = sequence(0, data.length, arena).map((row) =>
    data.getValid(row) ? Number(data.values[row]) : entries.length - 1,
  );
  return entries.form === 'text' ? indexedVector(entries, rows) : take(entries, rows, arena);
}

function flatVector(data: Arrow.Data, type: types.DataType): FlatVector {
  const { Type } = arrow();
  const { length, values, typeId } = data;
  if (type.kind === 'void') return vectorOf(new Array(length).fill(null), type);
  const nulls = nullsOf(data);
  if (type.kind === 'struct') return structVector(length, data.children.map(vectorOfArrow), nulls);
  if (types.isNested(type)) return listVector(offsetsOf(data), vectorOfArrow(data.children[0]), nulls);
  if (typeId === Type.Utf8 || typeId === Type.Binary)
    return textVector(offsetsOf(data), new Uint8Array(values.buffer, values.byteOffset, values.length), nulls);
  if (type.kind === 'double') return numberVector(values.subarray(0, length), nulls);
  if (types.isIntegral(type) && type.kind !== 'bigint')
    return numberVector(new Int32Array(values.subarray(0, length)), nulls);
  const read = valueReader(data, type);
  return vectorOf(
    Array.from({ length }, (_, row) => (nulls?.[row] ? null : read(row))),
    typeId === Type.LargeUtf8 || typeId === Type.Utf8View ? types.BINARY : type,
  );
}

export function vectorOfArrow(data: Arrow.Data): Vector {
  const type = typeOfArrow(data.type);
  // The library's empty data may lack its children and its dictionary.
  if (data.length === 0) return vectorOf([], type);
  return data.typeId === arrow().Type.Dictionary ? dictionaryVector(data, type) : flatVector(data, type);
}

export const batchOfArrow = ({ numRows, data }: Arrow.RecordBatch): Batch => ({
  rowCount: numRows,
  columns: data.children.map(vectorOfArrow),
});
