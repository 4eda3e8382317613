// Gives columns the types that `toArrow()` was asked for. A DECIMAL in Arrow is its digits without the point, and an
// Int64 a bigint, and chart libraries know neither.
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { Vector } from '../../columnar/vector.js';
import type { Output } from '../../commands/output.js';
import type { TimeZone } from '../../core/time-zone.js';
import { arrayType, childTypes, type DataType, DOUBLE, mapType, STRING, structType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { jsConverter, type ValueOptions } from './js-values.js';

/** `convert` is never given NULL. */
type Retyping = Readonly<{ type: DataType; convert(value: never): unknown }>;

function plainTypeFor({ kind }: DataType, { bigint, decimals, dates }: ValueOptions): DataType | undefined {
  if (kind === 'bigint') return bigint === false ? DOUBLE : undefined;
  if (kind === 'decimal') return decimals && (decimals === 'number' ? DOUBLE : STRING);
  const isDatetime = kind === 'date' || kind === 'timestamp' || kind === 'timestamp_ntz';
  return isDatetime && dates === 'string' ? STRING : undefined;
}

const applied = (retyping: Retyping | undefined, value: Value) =>
  retyping && value !== null ? (retyping.convert(value as never) as Value) : value;

/** Undefined if nothing in the type changes. */
function retypingOf(type: DataType, zone: () => TimeZone, options: ValueOptions): Retyping | undefined {
  const plainType = plainTypeFor(type, options);
  if (plainType) return { type: plainType, convert: jsConverter(type, zone, options) };
  const children = childTypes(type).map((child) => retypingOf(child, zone, options));
  if (children.every((child) => child === undefined)) return undefined;
  const types = childTypes(type).map((child, i) => children[i]?.type ?? child);
  const convertEach = (values: Value[]) => values.map((value, i) => applied(children[i], value));
  if (type.kind === 'struct')
    return { type: structType(type.fields.map((child, i) => ({ ...child, type: types[i] }))), convert: convertEach };
  if (type.kind === 'map')
    return { type: mapType(types[0], types[1]), convert: (pairs: Value[][]) => pairs.map(convertEach) };
  return {
    type: arrayType(types[0]),
    convert: (values: Value[]) => values.map((value) => applied(children[0], value)),
  };
}

export function retyped({ schema, batches }: Output, zone: () => TimeZone, options: ValueOptions): Output {
  const retypings = schema.map(({ type }) => retypingOf(type, zone, options));
  const retypedColumn = (column: Vector, i: number) => {
    const retyping = retypings[i];
    if (!retyping) return column;
    const read = readerOf(column, schema[i].type);
    return vectorOf(
      Array.from({ length: column.length }, (_, row) => applied(retyping, read(row))),
      retyping.type,
    );
  };
  return {
    schema: schema.map((column, i) => ({ ...column, type: retypings[i]?.type ?? column.type })),
    batches: batches.map(({ rowCount, columns }) => ({ rowCount, columns: columns.map(retypedColumn) })),
  };
}
