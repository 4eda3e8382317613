// Single values as they cross the wire, in both directions.

import { digitCount, formatDecimal, parseDecimal, rescale } from '../core/decimal.js';
import { SqlError, unsupported } from '../core/errors.js';
import { UTC } from '../core/time-zone.js';
import type { DataType } from '../core/types.js';
import { arrayType, BINARY, DAY_TIME, TIMESTAMP_NTZ, YEAR_MONTH } from '../core/types.js';
import type { CalendarInterval, MapValue, Value } from '../core/values.js';
import { converterOf } from '../functions/cast/converters.js';
import { checkedDecimal } from '../parser/types.js';
import type { Message, WireLiteral, WireType } from './protocol.js';
import { wireKindOf, wireTypeOf } from './types.js';

export type Constant = Readonly<{ value: Value; type: DataType }>;

export function wireLiteralOf({ value, type }: Constant): Message {
  if (value === null) return { null: wireTypeOf(type) };
  const each = (values: readonly Value[], childType: DataType) =>
    values.map((child) => wireLiteralOf({ value: child, type: childType }));
  switch (type.kind) {
    case 'array':
      return {
        array: { element: wireTypeOf(type.element), elements: each(value as Value[], type.element) },
        type: wireTypeOf(type),
      };
    case 'map': {
      const keys = (value as MapValue).map(([key]) => key);
      const values = (value as MapValue).map(([, item]) => item);
      const types = { key: wireTypeOf(type.key), value: wireTypeOf(type.value) };
      return { map: { ...types, keys: each(keys, type.key), values: each(values, type.value) } };
    }
    case 'struct': {
      const elements = type.fields.map((child, i) => wireLiteralOf({ value: (value as Value[])[i], type: child.type }));
      return { struct: { type: wireTypeOf(type), elements } };
    }
    case 'decimal':
      return { decimal: { ...type, digits: formatDecimal(value as bigint, type.scale) } };
    case 'calendarInterval': {
      const [months, days, micros] = value as CalendarInterval;
      return { calendarInterval: { months, days, micros: String(micros) } };
    }
    default:
      return { [wireKindOf(type)]: typeof value === 'bigint' ? String(value) : value };
  }
}

/** As in Spark, the type grows to hold the digits. PySpark declares DECIMAL(10,0) for any number. */
function decimalOf({ digits, precision = 0, scale = 0 }: WireLiteral['decimal']): Constant {
  const parsed = parseDecimal(digits);
  if (!parsed) throw new SqlError('INVALID_ARGUMENT', `'${digits}' is not a decimal number.`);
  const ownScale = Math.max(parsed.scale, scale);
  const ownPrecision = digitCount(parsed.unscaled) + ownScale - parsed.scale;
  const type = checkedDecimal(Math.max(precision, ownPrecision, ownScale), ownScale);
  return { value: rescale(parsed.unscaled, parsed.scale, ownScale), type };
}

/** `typeOf` reads a type. Maps and structs are left out, since PySpark builds those with functions. */
export function constantOfWire(wire: WireLiteral, typeOf: (type: WireType) => DataType): Constant {
  const { kind } = wire;
  switch (kind) {
    case 'null':
      return { value: null, type: typeOf(wire.null) };
    case 'binary':
      return { value: new Uint8Array(wire.binary), type: BINARY };
    case 'boolean':
    case 'tinyint':
    case 'smallint':
    case 'int':
    case 'float':
    case 'double':
    case 'string':
    case 'date':
      return { value: wire[kind], type: { kind } };
    case 'bigint':
    case 'timestamp':
      return { value: BigInt(wire[kind]), type: { kind } };
    case 'timestampNtz':
      return { value: BigInt(wire.timestampNtz), type: TIMESTAMP_NTZ };
    case 'yearMonthInterval':
      return { value: wire.yearMonthInterval, type: YEAR_MONTH };
    case 'dayTimeInterval':
      return { value: BigInt(wire.dayTimeInterval), type: DAY_TIME };
    case 'decimal':
      return decimalOf(wire.decimal);
    case 'array': {
      const element = typeOf(wire.array.element ?? wire.type!.array.element);
      const values = wire.array.elements.map((child) => {
        const { value, type } = constantOfWire(child, typeOf);
        return value === null ? null : converterOf(type, element, UTC)(value);
      });
      return { value: values, type: arrayType(element, values.includes(null)) };
    }
    default:
      throw unsupported(`A literal of ${kind ? `the type ${kind.toUpperCase()}` : 'this type'}`);
  }
}
