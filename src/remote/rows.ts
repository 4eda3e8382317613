// Types and rows as they cross the wire.
import { toArrowTable } from '../columnar/arrow.js';
import { batchOfArrow } from '../columnar/arrow-import.js';
import { arrow } from '../columnar/arrow-library.js';
import { batchOf } from '../columnar/values.js';
import type { Batch } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import { DAY_TIME_UNITS } from '../core/interval-text.js';
import * as types from '../core/types.js';
import type { Value } from '../core/values.js';
import type { WireType } from './protocol.js';

const YEAR_MONTH_UNITS = ['year', 'month'] as const;

function unitsOf<U>(units: readonly U[], { start, end }: WireType['dayTimeInterval']) {
  return { start: units[start ?? 0], end: units[end ?? start ?? units.length - 1] };
}

function typeOfWire(wire: WireType, column: string): types.DataType {
  const inner = (child: WireType) => typeOfWire(child, column);
  const { kind } = wire;
  switch (kind) {
    case 'char':
    case 'varchar':
      return types.STRING;
    case 'timestampNtz':
      return types.TIMESTAMP_NTZ;
    case 'decimal':
      return types.decimalType(wire.decimal.precision, wire.decimal.scale);
    case 'yearMonthInterval':
      return { kind, ...unitsOf(YEAR_MONTH_UNITS, wire.yearMonthInterval) };
    case 'dayTimeInterval':
      return { kind, ...unitsOf(DAY_TIME_UNITS, wire.dayTimeInterval) };
    case 'array':
      return types.arrayType(inner(wire.array.element), wire.array.containsNull);
    case 'map':
      return types.mapType(inner(wire.map.key), inner(wire.map.value), wire.map.valueContainsNull);
    case 'struct':
      return types.structType(
        wire.struct.fields.map(({ name, type, nullable }) => types.field(name, inner(type), nullable)),
      );
    case 'userDefined':
      return inner(wire.userDefined.stored);
    case 'variant':
    case 'geometry':
    case 'geography':
    case 'time':
    case undefined:
      throw new SqlError(
        'UNSUPPORTED_DATATYPE',
        `Hearth cannot fetch the column \`${column}\`, whose type is ${kind?.toUpperCase() ?? 'unknown'}. Cast it to another.`,
      );
    default:
      return { kind } as types.DataType;
  }
}

/** Arrow's own schema does not tell the fields of an interval. */
export const fieldsOfWire = ({ struct }: WireType): types.Field[] =>
  struct.fields.map(({ name, type, nullable }) => types.field(name, typeOfWire(type, name), nullable));

/** Each response holds a whole Arrow stream. A copy is aligned for any typed array. */
export const batchesOfIpc = (bytes: Uint8Array): Batch[] =>
  [...arrow().RecordBatchReader.from(new Uint8Array(bytes))].map(batchOfArrow);

export function ipcOfRows(rows: readonly (readonly Value[])[], schema: readonly types.Field[]): Uint8Array {
  const batch = batchOf(
    rows,
    schema.map(({ type }) => type),
  );
  return arrow().tableToIPC(toArrowTable([batch], schema), 'stream');
}

export const ddlOf = (schema: readonly types.Field[]) =>
  schema
    .map(
      ({ name, type, nullable }) =>
        `${types.quoteIdentifier(name)} ${types.typeSql(type)}${nullable ? '' : ' NOT NULL'}`,
    )
    .join(', ');
