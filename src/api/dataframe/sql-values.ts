// JavaScript values as SQL values: the inverse of results/js-values.ts. A value that does not fit its type is an error.
import { inspect, toUSVString } from 'node:util';
import { MS_PER_DAY } from '../../core/calendar.js';
import { SqlError } from '../../core/errors.js';
import { didYouMean } from '../../core/suggest.js';
import { type TimeZone, UTC } from '../../core/time-zone.js';
import * as types from '../../core/types.js';
import { groupingKey, type Value } from '../../core/values.js';
import { converterOf } from '../../functions/cast/converters.js';

type DataType = types.DataType;
type Converter = (value: unknown) => Value;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.prototype.toString.call(value) === '[object Object]';
export const ownValue = (record: Record<string, unknown>, name: string) =>
  name in Object.prototype && !Object.hasOwn(record, name) ? null : record[name];

function misfit(value: unknown, type: DataType): SqlError {
  const shown = inspect(value, {
    depth: 0,
    maxStringLength: 40,
    maxArrayLength: 5,
    breakLength: Number.POSITIVE_INFINITY,
  });
  return new SqlError('INVALID_ARGUMENT', `${shown} is not a value of type ${types.typeSql(type)}.`);
}

/** The result is undefined for a value that does not fit. */
function presentConverter(
  type: DataType,
  zone: () => TimeZone,
  refusesSpareKeys: boolean,
): (value: unknown) => Value | undefined {
  const child = (childType: DataType, isNullable = true) => sqlConverter(childType, zone, isNullable, refusesSpareKeys);
  const parser = () => converterOf(types.STRING, type, type.kind === 'timestamp' ? zone() : UTC);
  const isValidDate = (value: unknown): value is Date => value instanceof Date && !Number.isNaN(value.getTime());
  if (types.isIntegral(type)) {
    const limit = 2 ** (types.INTEGRAL_BITS[type.kind as types.IntegralKind] - 1);
    const represent = type.kind === 'bigint' ? BigInt : (value: number | bigint) => Number(value) | 0;
    const isWhole = (value: unknown): value is number | bigint =>
      typeof value === 'bigint' || Number.isSafeInteger(value);
    return (given) => {
      // JSON has no other way to carry a large integer.
      const value =
        typeof given === 'string' && /^-?\d{1,19}$/.test(given) && type.kind === 'bigint' ? BigInt(given) : given;
      return isWhole(value) && value >= -limit && value < limit ? represent(value) : undefined;
    };
  }
  switch (type.kind) {
    case 'void':
      return () => undefined;
    case 'boolean':
    case 'string':
      return (value) =>
        typeof value === type.kind ? (typeof value === 'string' ? toUSVString(value) : (value as boolean)) : undefined;
    case 'float':
    case 'double': {
      const round = type.kind === 'float' ? Math.fround : Number;
      return (value) => (typeof value === 'number' || typeof value === 'bigint' ? round(Number(value)) : undefined);
    }
    case 'binary':
      return (value) => (value instanceof Uint8Array ? new Uint8Array(value) : undefined);
    case 'array': {
      const element = child(type.element);
      return (value) =>
        Array.isArray(value) || ArrayBuffer.isView(value) ? Array.from(value as unknown[], element) : undefined;
    }
    case 'map': {
      const key = child(type.key, false);
      const item = child(type.value);
      return (value) => {
        const pairs = isRecord(value)
          ? Object.entries(value)
          : value instanceof Map || Array.isArray(value)
            ? [...value]
            : undefined;
        const entries = pairs?.every(Array.isArray) ? pairs.map(([k, v]) => [key(k), item(v)]) : undefined;
        return entries && new Set(entries.map(([k]) => groupingKey(k, type.key))).size === entries.length
          ? entries
          : undefined;
      };
    }
    case 'struct': {
      const fields = type.fields.map((field) => child(field.type, field.nullable));
      const names = type.fields.map(({ name }) => name);
      return (value) => {
        const spare =
          refusesSpareKeys && isRecord(value) ? Object.keys(value).find((key) => !names.includes(key)) : undefined;
        if (spare !== undefined)
          throw new SqlError('FIELD_NOT_FOUND', `The struct has no field \`${spare}\`.${didYouMean(spare, names)}`);
        const values = isRecord(value) ? type.fields.map(({ name }) => ownValue(value, name)) : value;
        return Array.isArray(values) && values.length === fields.length
          ? fields.map((convert, i) => convert(values[i]))
          : undefined;
      };
    }
    default: {
      const parse = parser();
      return (value) => {
        if (isValidDate(value) && type.kind === 'date') return Math.floor(value.getTime() / MS_PER_DAY);
        if (isValidDate(value) && types.isTimestamp(type)) return BigInt(value.getTime()) * 1000n;
        const isNumber = type.kind === 'decimal' && (typeof value === 'number' || typeof value === 'bigint');
        return typeof value === 'string' || isNumber ? parse(String(value)) : undefined;
      };
    }
  }
}

/** Converts a JavaScript value to `type`. Both `null` and `undefined` become NULL. */
export function sqlConverter(
  type: DataType,
  zone: () => TimeZone,
  isNullable = true,
  refusesSpareKeys = false,
): Converter {
  const convert = presentConverter(type, zone, refusesSpareKeys);
  return (value) => {
    const converted = value === null || value === undefined ? (isNullable ? null : undefined) : convert(value);
    if (converted === undefined) throw misfit(value, type);
    return converted;
  };
}

/** The fields of all the records, in the order in which they first appear. */
export const inferFields = (records: readonly Record<string, unknown>[]): types.Field[] => {
  const names = new Set<string>();
  for (const record of records) for (const name of Object.keys(record)) names.add(name);
  return [...names].map((name) => types.field(name, inferType(records.map((record) => ownValue(record, name)))));
};

/** The first value decides, except among numbers. Converting the others finds those that differ. */
export function inferType(all: readonly unknown[]): DataType {
  const values = all.filter((value) => value !== null && value !== undefined);
  const [first] = values;
  if (first === undefined) return types.VOID;
  if (typeof first === 'number' || typeof first === 'bigint')
    return values.some((value) => typeof value === 'number' && !Number.isSafeInteger(value))
      ? types.DOUBLE
      : types.BIGINT;
  if (typeof first === 'boolean') return types.BOOLEAN;
  if (first instanceof Date) return types.TIMESTAMP;
  if (first instanceof Uint8Array) return types.BINARY;
  if (Array.isArray(first)) return types.arrayType(inferType(values.flat()));
  if (first instanceof Map) {
    const entries = values.flatMap((value) => (value instanceof Map ? [...value] : []));
    return types.mapType(inferType(entries.map(([key]) => key)), inferType(entries.map(([, value]) => value)));
  }
  return isRecord(first) ? types.structType(inferFields(values.filter(isRecord))) : types.STRING;
}
