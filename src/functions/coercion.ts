// Spark's implicit conversions in ANSI mode.
import { asDecimal } from '../core/decimal.js';
import { DAY_TIME_UNITS } from '../core/interval-text.js';
import { sameName } from '../core/names.js';
import {
  arrayType,
  BIGINT,
  type DataType,
  type DecimalType,
  DOUBLE,
  decimalType,
  isAnsiInterval,
  isDatetime,
  isFloating,
  isIntegral,
  isNested,
  isNumeric,
  isOrderable,
  isText,
  MAX_PRECISION,
  mapType,
  STRING,
  sameType,
  structType,
  TIMESTAMP,
  TIMESTAMP_NTZ,
  VOID,
} from '../core/types.js';
import type { Argument, TypeClass } from './definition.js';

const NUMERIC_ORDER: readonly DataType['kind'][] = ['tinyint', 'smallint', 'int', 'bigint', 'float', 'double'];

function widerDecimal(a: DecimalType, b: DecimalType): DecimalType {
  const scale = Math.max(a.scale, b.scale);
  const wholeDigits = Math.max(a.precision - a.scale, b.precision - b.scale);
  return wholeDigits + scale <= MAX_PRECISION
    ? decimalType(wholeDigits + scale, scale)
    : decimalType(MAX_PRECISION, MAX_PRECISION - wholeDigits);
}

function widerNumeric(a: DataType, b: DataType): DataType {
  if (isFloating(a) || isFloating(b)) return DOUBLE;
  if (a.kind === 'decimal' || b.kind === 'decimal') return widerDecimal(asDecimal(a), asDecimal(b));
  return NUMERIC_ORDER.indexOf(a.kind) > NUMERIC_ORDER.indexOf(b.kind) ? a : b;
}

/** The type to which a string and a value of type `other` are both cast. */
function promoteString(other: DataType): DataType | undefined {
  if (isNumeric(other)) return isIntegral(other) ? BIGINT : DOUBLE;
  return isNested(other) || isAnsiInterval(other) || other.kind === 'calendarInterval' ? undefined : other;
}

function widerNested(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === 'array' && b.kind === 'array') {
    const element = widerType(a.element, b.element);
    return element && arrayType(element, a.containsNull || b.containsNull);
  }
  if (a.kind === 'map' && b.kind === 'map') {
    const key = widerType(a.key, b.key);
    const value = widerType(a.value, b.value);
    // Keys are never parsed from strings, since that could fail or merge two of them.
    if (key?.kind !== 'string' && (a.key.kind === 'string' || b.key.kind === 'string')) return undefined;
    return key && value && mapType(key, value, a.valueContainsNull || b.valueContainsNull);
  }
  if (a.kind !== 'struct' || b.kind !== 'struct' || a.fields.length !== b.fields.length) return undefined;
  const fields = a.fields.flatMap(({ name, type, nullable }, i) => {
    const other = b.fields[i];
    const wider = sameName(name, other.name) ? widerType(type, other.type) : undefined;
    return wider ? [{ name, type: wider, nullable: nullable || other.nullable }] : [];
  });
  return fields.length === a.fields.length ? structType(fields) : undefined;
}

/** The type that holds values of both, if there is one. */
export function widerType(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === 'void') return b;
  if (b.kind === 'void') return a;
  if (isNested(a)) return widerNested(a, b);
  if (sameType(a, b)) return a;
  if (isNumeric(a) && isNumeric(b)) return widerNumeric(a, b);
  if (isDatetime(a) && isDatetime(b))
    return a.kind === 'timestamp' || b.kind === 'timestamp' ? TIMESTAMP : TIMESTAMP_NTZ;
  if (a.kind === 'yearMonthInterval' && b.kind === 'yearMonthInterval')
    return { kind: a.kind, start: a.start === b.start ? a.start : 'year', end: a.end === b.end ? a.end : 'month' };
  if (a.kind === 'dayTimeInterval' && b.kind === 'dayTimeInterval') {
    const used = DAY_TIME_UNITS.filter((unit) => [a.start, a.end, b.start, b.end].includes(unit));
    return { kind: a.kind, start: used[0], end: used.at(-1)! };
  }
  if (a.kind === 'string') return promoteString(b);
  return b.kind === 'string' ? promoteString(a) : undefined;
}

export const commonType = (types: readonly DataType[]) =>
  types.reduce<DataType | undefined>((a, b) => a && widerType(a, b), VOID);

/** A `coerce` that casts all arguments to their common type. */
export function toCommonType(args: readonly Argument[]): DataType[] | undefined {
  const common = commonType(args.map(({ type }) => type));
  return common && args.map(() => common);
}

/** Whether an argument of type `from` may be passed for a parameter of type `to`. */
export function canPassAs(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || sameType(from, to)) return true;
  if (from.kind === 'array' && to.kind === 'array') return canPassAs(from.element, to.element);
  if (isNested(from) || isNested(to)) return false;
  if (from.kind === 'string') return to.kind !== 'calendarInterval';
  if (to.kind === 'string') return true;
  return (isNumeric(from) && isNumeric(to)) || (isDatetime(from) && isDatetime(to)) || from.kind === to.kind;
}

/** A class of types to which NULL, and optionally a string, converts as `fallback`. */
export const typeClass = (
  name: string,
  accepts: TypeClass['accepts'],
  fallback?: DataType,
  takesStrings = false,
): TypeClass => ({
  name,
  accepts,
  convert: ({ kind }) => (kind === 'void' || (takesStrings && kind === 'string') ? fallback : undefined),
});

export const ANY = typeClass('any type', () => true);
export const ORDERABLE = typeClass('an orderable type', isOrderable);
export const NUMERIC = typeClass('NUMERIC', isNumeric, DOUBLE, true);
export const INTEGRAL = typeClass('INTEGRAL', isIntegral, { kind: 'int' });
export const ANY_DECIMAL = typeClass('DECIMAL', ({ kind }) => kind === 'decimal');
export const ANSI_INTERVAL = typeClass('INTERVAL', isAnsiInterval);
export const TEXT = [STRING, typeClass('BINARY', isText)] as const;
export const ANY_ARRAY = typeClass('ARRAY', ({ kind }) => kind === 'array');
export const ANY_MAP = typeClass('MAP', ({ kind }) => kind === 'map');
export const ANY_STRUCT = typeClass('STRUCT', ({ kind }) => kind === 'struct');
