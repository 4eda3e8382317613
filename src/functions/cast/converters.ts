// The exact implementation of every cast.

import { dayOfMicros, floorDiv, MICROS_PER_SECOND, microsOfDay } from '../../core/calendar.js';
import { parseDate, parseLocalTimestamp, parseTimestamp, trimAll } from '../../core/datetime-text.js';
import {
  decimalToDouble,
  digitCount,
  fitDecimal,
  nearestFloat,
  type ParsedDecimal,
  parseDecimal,
  pow10,
} from '../../core/decimal.js';
import { SqlError, unsupported } from '../../core/errors.js';
import { parseDayTime, parseUnitList, parseYearMonth } from '../../core/interval-parse.js';
import type { TimeZone } from '../../core/time-zone.js';
import {
  childTypes,
  type DataType,
  isDatetime,
  isFloating,
  isIntegral,
  isNested,
  MAX_PRECISION,
  sameType,
  typeSql,
} from '../../core/types.js';
import { formatValue, valueSql, wholeNumberDigits } from '../../core/value-text.js';
import { MAX_BIGINT, type MapValue, type Value } from '../../core/values.js';
import { orNull } from '../operators/try.js';
import { decimalOutOfRange, rangeTest, saturated } from '../ranges.js';
import { intervalAmount, toInterval } from './intervals.js';

export type Converter = (value: Value) => Value;
/** Gives undefined for a value that the target cannot hold. */
type Attempt = (value: never) => Value | undefined;

const BOOLEAN_WORDS = new Map([
  ...['t', 'true', 'y', 'yes', '1'].map((word) => [word, true] as const),
  ...['f', 'false', 'n', 'no', '0'].map((word) => [word, false] as const),
]);

function parseDouble(input: string): number | undefined {
  const text = trimAll(input);
  const number = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)[fd]?$/i.exec(text);
  if (number) return Number(number[1]);
  const [, sign, whole, fraction = '', power] =
    /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)[fd]?$/i.exec(text) ?? [];
  if (power) return Number.parseInt(sign + whole + fraction, 16) * 2 ** (Number(power) - 4 * fraction.length);
  if (/^[+-]?inf(inity)?$/i.test(text)) return text[0] === '-' ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  return /^nan$/i.test(text) || /^[+-]NaN$/.test(text) ? Number.NaN : undefined;
}

function integralOf(to: DataType): (value: bigint) => Value | undefined {
  const fits = rangeTest(to);
  return (value) => (!fits(value) ? undefined : to.kind === 'bigint' ? value : Number(value));
}

function fromString(to: DataType, zone: TimeZone): (text: string) => Value | undefined {
  if (isIntegral(to)) {
    const narrow = integralOf(to);
    return (text) => (/^[+-]?\d+$/.test(trimAll(text)) ? narrow(BigInt(trimAll(text))) : undefined);
  }
  switch (to.kind) {
    case 'boolean':
      return (text) => BOOLEAN_WORDS.get(trimAll(text).toLowerCase());
    case 'double':
      return parseDouble;
    case 'float':
      return (text) => {
        const double = parseDouble(text);
        return double && nearestFloat(double, () => parseDecimal(trimAll(text).replace(/[fd]$/i, '')));
      };
    case 'binary':
      return (text) => new TextEncoder().encode(text);
    case 'date':
      return parseDate;
    case 'timestamp':
      return (text) => parseTimestamp(text, zone);
    case 'timestamp_ntz':
      return parseLocalTimestamp;
    case 'yearMonthInterval':
      return (text) => parseYearMonth(text, to);
    case 'dayTimeInterval':
      return (text) => parseDayTime(text, to);
    case 'calendarInterval':
      return (text) => parseUnitList(text)?.interval ?? null;
    case 'decimal':
      return (text) => {
        const parsed = parseDecimal(trimAll(text));
        const result = parsed && fitDecimal(parsed, to);
        if (parsed && result === undefined && digitCount(parsed.unscaled) - parsed.scale > MAX_PRECISION)
          throw new SqlError('NUMERIC_OUT_OF_SUPPORTED_RANGE', `${text} has more than ${MAX_PRECISION} digits.`);
        if (parsed && result === undefined) throw decimalOutOfRange(text, to);
        return result;
      };
    default:
      throw unsupported(`A cast from STRING to ${typeSql(to)}`);
  }
}

/** Numbers, booleans and timestamps (as seconds) on their way to an exact number. */
function exactValueOf(from: DataType): (value: never) => ParsedDecimal | undefined {
  if ('start' in from) return (value: number | bigint) => intervalAmount(value, from);
  if (isFloating(from)) return (value: number) => parseDecimal(wholeNumberDigits(value, 53) ?? String(value));
  const scale = from.kind === 'decimal' ? from.scale : from.kind === 'timestamp' ? 6 : 0;
  return (value: number | bigint | boolean) => ({ unscaled: BigInt(value), scale });
}

function toNumeric(from: DataType, to: DataType, zone: TimeZone): Attempt {
  const scale = from.kind === 'decimal' ? from.scale : 0;
  if (isFloating(to)) {
    const shift = from.kind === 'timestamp' ? 1e6 : 1;
    const toDouble = (value: number | bigint) =>
      scale === 0 ? Number(value) / shift : decimalToDouble(value as bigint, scale);
    if (to.kind === 'double') return toDouble;
    return (value: number | bigint) =>
      nearestFloat(toDouble(value), () =>
        typeof value === 'bigint' && shift === 1 ? { unscaled: value, scale } : undefined,
      );
  }
  if (to.kind === 'decimal') {
    const exact = exactValueOf(from);
    return (value: never) => {
      const parsed = exact(value);
      const result = parsed ? fitDecimal(parsed, to) : null;
      if (result === undefined) throw decimalOutOfRange(formatValue(value, from, zone), to);
      return result;
    };
  }
  const narrow = integralOf(to);
  if ('start' in from)
    return (value: number | bigint) => {
      const amount = intervalAmount(value, from);
      return narrow(amount.unscaled / pow10(amount.scale));
    };
  // 2^63 is the double nearest to the largest BIGINT, and Spark lets it through.
  if (isFloating(from))
    return (value: number) =>
      Number.isFinite(value) ? narrow(value === 2 ** 63 ? MAX_BIGINT : BigInt(Math.trunc(value))) : undefined;
  if (from.kind === 'timestamp') return (value: bigint) => narrow(floorDiv(value, MICROS_PER_SECOND));
  return (value: number | bigint | boolean) => narrow(BigInt(value) / pow10(scale));
}

function betweenDatetimes(from: DataType, to: DataType, zone: TimeZone): Attempt {
  const toLocal = (value: number | bigint) =>
    typeof value === 'number' ? microsOfDay(value) : from.kind === 'timestamp' ? zone.toLocal(value) : value;
  if (to.kind === 'date') return (value: bigint) => dayOfMicros(toLocal(value));
  const fits = rangeTest(to);
  return (value: number | bigint) => {
    const micros = to.kind === 'timestamp' ? zone.fromLocal(toLocal(value)) : toLocal(value);
    return fits(micros) ? micros : undefined;
  };
}

function secondsToTimestamp(from: DataType, to: DataType): Attempt {
  const fits = rangeTest(to);
  const scale = from.kind === 'decimal' ? from.scale : 0;
  if (isIntegral(from)) return (value: number | bigint) => saturated(BigInt(value) * MICROS_PER_SECOND);
  return (value: number | bigint) => {
    if (!Number.isFinite(Number(value) * 1e6)) return undefined;
    const micros = isFloating(from)
      ? BigInt(Math.trunc(Number(value) * 1e6))
      : (BigInt(value) * MICROS_PER_SECOND) / pow10(scale);
    return fits(micros) ? micros : undefined;
  };
}

function attemptOf(from: DataType, to: DataType, zone: TimeZone): Attempt {
  if (to.kind === 'string') return (value: Value) => formatValue(value, from, zone);
  if (from.kind === 'string') return fromString(to, zone);
  if (to.kind === 'boolean') return (value: number | bigint) => Number(value) !== 0;
  if (isDatetime(from) && isDatetime(to)) return betweenDatetimes(from, to, zone);
  if (to.kind === 'timestamp') return secondsToTimestamp(from, to);
  return 'start' in to ? toInterval(from, to) : toNumeric(from, to, zone);
}

function betweenNested(from: DataType, to: DataType, convert: (from: DataType, to: DataType) => Converter): Converter {
  const targets = childTypes(to);
  const children = childTypes(from).map((child, i) => convert(child, targets[i]));
  const child = (value: Value, index: number) => (value === null ? null : children[index](value));
  if (from.kind === 'map') return (map) => (map as MapValue).map((entry) => entry.map(child));
  return (values) => (values as Value[]).map(from.kind === 'array' ? (element) => child(element, 0) : child);
}

/** Converts a value that is not NULL. With `isLenient`, what cannot be converted becomes NULL, also inside nested values. */
export function converterOf(from: DataType, to: DataType, zone: TimeZone, isLenient = false): Converter {
  if (from.kind === 'void' || sameType(from, to)) return (value) => value;
  if (isNested(to)) return betweenNested(from, to, (a, b) => converterOf(a, b, zone, isLenient));
  const attempt = attemptOf(from, to, zone) as (value: Value) => Value | undefined;
  if (isLenient) return orNull((value: Value) => attempt(value) ?? null);
  return (value) => {
    const result = attempt(value);
    if (result !== undefined) return result;
    const isMalformed = from.kind === 'string' || (to.kind === 'timestamp' && !Number.isFinite(Number(value)));
    const problem = isMalformed ? `is not a valid ${typeSql(to)}` : `does not fit ${typeSql(to)}`;
    throw new SqlError(
      isMalformed ? 'CAST_INVALID_INPUT' : 'CAST_OVERFLOW',
      `The value ${valueSql(value, from, zone)} ${problem}. try_cast gives NULL instead.`,
    );
  };
}
