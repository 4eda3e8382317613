// SQL values as JavaScript values, without loss unless an option asks for it.
import { floorDiv, MICROS_PER_SECOND, MS_PER_DAY } from '../../core/calendar.js';
import { formatLocalTimestamp, twoDigits } from '../../core/datetime-text.js';
import { decimalToDouble } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import { type TimeZone, UTC } from '../../core/time-zone.js';
import type { DataType } from '../../core/types.js';
import { bufferOf, formatValue, shortestFloat } from '../../core/value-text.js';
import type { MapValue, Value } from '../../core/values.js';

export type ValueOptions = Readonly<{
  /** BIGINT as bigint. Otherwise it is a number, and one beyond 2^53 throws. */
  bigint?: boolean;
  /** DECIMAL as the nearest number, instead of exact text. */
  decimals?: 'string' | 'number';
  /** DATE (as midnight UTC) and timestamps as Dates, which hold only milliseconds, instead of text. */
  dates?: 'string' | 'date';
}>;

export type Converter = (value: Value) => unknown;

export function isoTimestamp(micros: bigint, zone: TimeZone | undefined): string {
  const offset = zone?.offsetSeconds(micros) ?? 0;
  // An offset with seconds, as zones had before 1900, is beyond most parsers.
  const shown = offset % 60 === 0 ? offset : 0;
  const text = formatLocalTimestamp(micros + BigInt(shown) * MICROS_PER_SECOND).replace(' ', 'T');
  const minutes = Math.abs(shown) / 60;
  return zone
    ? `${text}${shown === 0 ? 'Z' : `${shown < 0 ? '-' : '+'}${twoDigits(Math.floor(minutes / 60))}:${twoDigits(minutes % 60)}`}`
    : text;
}

function safeNumber(value: bigint): number {
  if (Number.isSafeInteger(Number(value))) return Number(value);
  throw new SqlError(
    'NUMERIC_VALUE_OUT_OF_RANGE',
    `${value} is too large for a JavaScript number. Use rows({ bigint: true }).`,
  );
}

function presentConverter(type: DataType, zone: () => TimeZone, options: ValueOptions): (value: never) => unknown {
  const child = (childType: DataType) => jsConverter(childType, zone, options);
  const asText = (value: Value) => formatValue(value, type, UTC);
  switch (type.kind) {
    case 'bigint':
      return options.bigint ? (value) => value : safeNumber;
    case 'float':
      return shortestFloat;
    case 'decimal':
      return options.decimals === 'number' ? (value: bigint) => decimalToDouble(value, type.scale) : asText;
    case 'binary':
      return bufferOf;
    case 'date':
      return options.dates === 'date' ? (days: number) => new Date(days * MS_PER_DAY) : asText;
    case 'timestamp':
    case 'timestamp_ntz':
      if (options.dates === 'date') return (micros: bigint) => new Date(Number(floorDiv(micros, 1000n)));
      return (micros: bigint) => isoTimestamp(micros, type.kind === 'timestamp' ? zone() : undefined);
    case 'yearMonthInterval':
    case 'dayTimeInterval':
    case 'calendarInterval':
      return asText;
    case 'array': {
      const element = child(type.element);
      return (values: Value[]) => values.map(element);
    }
    case 'map': {
      const key = child(type.key);
      const value = child(type.value);
      const pairs = (map: MapValue) => map.map(([k, v]) => [key(k), value(v)]);
      return type.key.kind === 'string' ? (map: MapValue) => Object.fromEntries(pairs(map)) : pairs;
    }
    case 'struct': {
      const fields = type.fields.map((entry) => child(entry.type));
      if (new Set(type.fields.map(({ name }) => name)).size < fields.length)
        return (values: Value[]) => values.map((value, i) => fields[i](value));
      return (values: Value[]) => Object.fromEntries(values.map((value, i) => [type.fields[i].name, fields[i](value)]));
    }
    default:
      return (value) => value;
  }
}

export function jsConverter(type: DataType, zone: () => TimeZone, options: ValueOptions): Converter {
  const convert = presentConverter(type, zone, options);
  return (value) => (value === null ? null : convert(value as never));
}
