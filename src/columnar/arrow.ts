// Vectors as Arrow data, with the Arrow types that Spark uses.
import type * as Arrow from 'apache-arrow';
import type { DataType, Field } from '../core/types.js';
import type { CalendarInterval } from '../core/values.js';
import { arrow } from './arrow-library.js';
import { concatFlat } from './concat.js';
import { readerOf, vectorOf } from './values.js';
import { type Batch, type FlatVector, storedChildTypes, type Vector, writeWide } from './vector.js';

const arrowField = ({ name, type, nullable }: Field) => new (arrow().Field)(name, arrowType(type), nullable);

function arrowType(type: DataType): Arrow.DataType {
  const A = arrow();
  switch (type.kind) {
    case 'void':
      return new A.Null();
    case 'boolean':
      return new A.Bool();
    case 'tinyint':
      return new A.Int8();
    case 'smallint':
      return new A.Int16();
    case 'int':
      return new A.Int32();
    case 'bigint':
      return new A.Int64();
    case 'float':
      return new A.Float32();
    case 'double':
      return new A.Float64();
    case 'decimal':
      return new A.Decimal(type.scale, type.precision, 128);
    case 'string':
      return new A.Utf8();
    case 'binary':
      return new A.Binary();
    case 'date':
      return new A.DateDay();
    case 'timestamp':
      return new A.TimestampMicrosecond('UTC');
    case 'timestamp_ntz':
      return new A.TimestampMicrosecond();
    case 'yearMonthInterval':
      return new A.IntervalYearMonth();
    case 'dayTimeInterval':
      return new A.DurationMicrosecond();
    case 'calendarInterval':
      return new A.IntervalMonthDayNano();
    case 'array':
      return new A.List(arrowField({ name: 'element', type: type.element, nullable: true }));
    case 'map':
      return new A.Map_(
        arrowField({ name: 'entries', type: storedChildTypes(type)[0], nullable: false }) as Arrow.Field<Arrow.Struct>,
      );
    case 'struct':
      return new A.Struct(type.fields.map(arrowField));
  }
}

function packBits(length: number, isSet: (row: number) => boolean): Uint8Array {
  const bits = new Uint8Array(Math.ceil(length / 64) * 8);
  for (let row = 0; row < length; row++) if (isSet(row)) bits[row >> 3] |= 1 << (row & 7);
  return bits;
}

function fixedWidthData(vector: FlatVector, type: DataType, target: Arrow.DataType): ArrayBufferView {
  const { length } = vector;
  const read = readerOf(vector, type);
  if (type.kind === 'boolean') return packBits(length, (row) => read(row) === true);
  if (type.kind === 'decimal' || type.kind === 'calendarInterval') {
    const words = new BigInt64Array(length * 2);
    const packed = ([months, days, micros]: CalendarInterval) =>
      BigInt(months >>> 0) | (BigInt(days >>> 0) << 32n) | ((micros * 1000n) << 64n);
    for (let row = 0; row < length; row++) {
      const value = read(row);
      if (value !== null) writeWide(words, row, typeof value === 'bigint' ? value : packed(value as CalendarInterval));
    }
    return new target.ArrayType(words.buffer);
  }
  if (target.ArrayType === BigInt64Array)
    return BigInt64Array.from({ length }, (_, row) => (read(row) as bigint | null) ?? 0n);
  return new target.ArrayType(vector.form === 'number' ? vector.values : length);
}

function arrowData(source: Vector, type: DataType, target: Arrow.DataType): Arrow.Data {
  const vector = concatFlat([source]);
  const { length, nulls } = vector;
  const make = (parts: object) =>
    arrow().makeData({
      type: target,
      length,
      nullBitmap: nulls && packBits(length, (row) => !nulls[row]),
      ...parts,
    } as never);
  const child = (childVector: Vector, i: number) =>
    arrowData(childVector, storedChildTypes(type)[i], target.children[i].type);
  if (type.kind === 'void') return make({});
  if (vector.form === 'text') return make({ valueOffsets: vector.offsets, data: vector.bytes });
  if (vector.form === 'list') return make({ valueOffsets: vector.offsets, child: child(vector.elements, 0) });
  return vector.form === 'struct' && type.kind === 'struct'
    ? make({ children: vector.fields.map(child) })
    : make({ data: fixedWidthData(vector, type, target) });
}

export function toArrowBatch({ rowCount, columns }: Batch, schema: readonly Field[]): Arrow.RecordBatch {
  const A = arrow();
  const fields = schema.map(arrowField);
  const children = columns.map((column, i) => arrowData(column, schema[i].type, fields[i].type));
  const data = A.makeData({ type: new A.Struct(fields), length: rowCount, nullCount: 0, children });
  // The constructor merges fields that share a name, and so gives the first of them the type of the last.
  return Object.assign(new A.RecordBatch(new A.Schema(fields), data), { schema: new A.Schema(fields) });
}

export function toArrowTable(batches: readonly Batch[], schema: readonly Field[]): Arrow.Table {
  const A = arrow();
  const emptyBatch = () => ({ rowCount: 0, columns: schema.map(({ type }) => vectorOf([], type)) });
  // Given no batch, the library would make one of its own, whose nested columns lack their children.
  const arrowBatches = (batches.length > 0 ? batches : [emptyBatch()]).map((batch) => toArrowBatch(batch, schema));
  return new A.Table(new A.Schema(schema.map(arrowField)), arrowBatches);
}
