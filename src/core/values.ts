// Single values, as the exact tier of expressions sees them, and Spark's order and equality on them.

import { MICROS_PER_DAY } from './calendar.js';
import { type DataType, isFloating } from './types.js';

/**
 * - boolean: BOOLEAN
 * - number: TINYINT, SMALLINT, INT, FLOAT, DOUBLE, DATE (days since 1970), year-month intervals (months)
 * - bigint: BIGINT, DECIMAL (unscaled), timestamps and day-time intervals (microseconds)
 * - string: STRING; Uint8Array: BINARY
 * - array: ARRAY, STRUCT (fields by position), MAP ([key, value] pairs), calendar intervals ([months, days, micros])
 */
export type Value = null | boolean | number | bigint | string | Uint8Array | readonly Value[];
export type MapValue = readonly (readonly [key: Value, value: Value])[];
export type CalendarInterval = readonly [months: number, days: number, micros: bigint];
/** Any interval in the most general form. The whole days of a day-time interval become days. */
export function asCalendarInterval(interval: Value): CalendarInterval {
  if (typeof interval === 'number') return [interval, 0, 0n];
  return typeof interval === 'bigint'
    ? [0, Number(interval / MICROS_PER_DAY), interval % MICROS_PER_DAY]
    : (interval as CalendarInterval);
}

export const MAX_INT = 2 ** 31 - 1;
export const MAX_BIGINT = 2n ** 63n - 1n;
/** Undefined for a value beyond 64 bits. */
export const asBigint = (value: bigint) => (BigInt.asIntN(64, value) === value ? value : undefined);

export type Comparator = (a: Value, b: Value) => number;

/** NaN equals itself and is greater than everything else; -0 equals 0. */
export function compareDoubles(a: number, b: number): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** Orders as UTF-8 bytes do. JavaScript's `<` would put surrogate pairs before U+E000. */
function compareStrings(a: string, b: string): number {
  if (a === b) return 0;
  const length = Math.min(a.length, b.length);
  for (let i = 0; i < length; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return a.codePointAt(i)! - b.codePointAt(i)!;
  }
  return a.length - b.length;
}

function compareSequences(comparatorAt: (index: number) => Comparator): Comparator {
  return (left, right) => {
    const a = left as readonly Value[];
    const b = right as readonly Value[];
    for (let i = 0; i < a.length && i < b.length; i++) {
      const order = comparatorAt(i)(a[i], b[i]);
      if (order !== 0) return order;
    }
    return a.length - b.length;
  };
}

/** Compares two values that are not NULL. */
export function comparatorOf(type: DataType): Comparator {
  if (isFloating(type)) return compareDoubles as Comparator;
  switch (type.kind) {
    case 'string':
      return compareStrings as Comparator;
    case 'binary':
      return Buffer.compare as Comparator;
    case 'array': {
      const element = nullsFirst(comparatorOf(type.element));
      return compareSequences(() => element);
    }
    case 'struct': {
      const fields = type.fields.map((child) => nullsFirst(comparatorOf(child.type)));
      return compareSequences((index) => fields[index]);
    }
    case 'calendarInterval':
      return compareSequences(() => comparePrimitives);
    default:
      return comparePrimitives;
  }
}

const comparePrimitives: Comparator = (a, b) => (a! < b! ? -1 : a! > b! ? 1 : 0);

export const nullsFirst =
  (compare: Comparator): Comparator =>
  (a, b) =>
    a === null || b === null ? Number(b === null) - Number(a === null) : compare(a, b);

/** Text that is equal for two values of one type exactly when GROUP BY puts them together. */
export function groupingKey(value: Value, type: DataType): string {
  if (value === null) return 'null';
  if (typeof value === 'string') return JSON.stringify(value);
  if (value instanceof Uint8Array) return `x${Buffer.from(value).toString('hex')}`;
  if (typeof value !== 'object') return String(value);
  switch (type.kind) {
    case 'array':
      return `[${value.map((element) => groupingKey(element, type.element))}]`;
    case 'struct':
      return `[${value.map((child, i) => groupingKey(child, type.fields[i].type))}]`;
    case 'map':
      return `[${(value as MapValue).map(([k, v]) => `${groupingKey(k, type.key)}:${groupingKey(v, type.value)}`).sort()}]`;
    default:
      return `[${value}]`;
  }
}

/** Gives keys that a Set or a Map finds equal exactly when SQL does. */
export const equalityKeyOf =
  (type: DataType) =>
  (value: Value): unknown =>
    typeof value === 'object' && value !== null ? groupingKey(value, type) : value;

/** Text that tells apart any two values of one type, 0 and -0 and the orders of a map included. */
export function identityKey(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (value instanceof Uint8Array) return `x${Buffer.from(value).toString('hex')}`;
  if (value !== null && typeof value === 'object') return `[${value.map(identityKey)}]`;
  return Object.is(value, -0) ? '-0' : String(value);
}
