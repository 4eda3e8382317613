// Values as text: what CAST(x AS STRING) gives, and how a value is written in SQL.
import { formatDate, formatLocalTimestamp } from './datetime-text.js';
import { divideHalfUp, formatDecimal, pow10 } from './decimal.js';
import { formatCalendarInterval, formatDayTime, formatYearMonth } from './interval-text.js';
import type { TimeZone } from './time-zone.js';
import { type DataType, typeSql } from './types.js';
import type { CalendarInterval, MapValue, Value } from './values.js';

/**
 * Java 17, which Spark runs on, writes whole numbers below 2^63 with more digits than it needs: it rounds off only
 * those below a quarter of the distance to the next number.
 */
export function wholeNumberDigits(value: number, significantBits: 24 | 53): string | undefined {
  const size = Math.abs(value);
  if (size < 2 ** significantBits || !(size < 2 ** 63)) return undefined;
  const spareBits = BigInt(size).toString(2).length - significantBits - 2;
  const unit = pow10(Math.floor(Math.max(spareBits, 0) * Math.log10(2)));
  return String(divideHalfUp(BigInt(value), unit) * unit);
}

const scientific = (whole: string) =>
  whole.replace(/(\d)(\d+)/, (_, first, rest) => `${first}.${rest.replace(/0+$/, '') || '0'}E${rest.length}`);

/** Java's Double.toString: plain from 0.001 up to ten million, scientific elsewhere. */
export function formatDouble(value: number): string {
  const whole = wholeNumberDigits(value, 53);
  return whole ? scientific(whole) : shortestText(value);
}

function formatFloat(value: number): string {
  const whole = wholeNumberDigits(value, 24);
  return whole ? scientific(whole) : shortestText(shortestFloat(value));
}

function shortestText(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(value) ? `${value}.0` : String(value);
  const shortest = value.toExponential();
  return (shortest.includes('.') ? shortest : value.toExponential(1)).replace(/e\+?/, 'E');
}

/** The double with the fewest digits that rounds to this float. */
export function shortestFloat(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  for (let digits = 2; digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return value;
}

export const bufferOf = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

const hexOf = (bytes: Uint8Array) => bufferOf(bytes).toString('hex').toUpperCase();
/** Writes bytes as in `[01 FF]`. */
export const bracketedHex = (bytes: Uint8Array) => `[${hexOf(bytes).replace(/..(?!$)/g, '$& ')}]`;

export function formatValue(value: Value, type: DataType, zone: TimeZone): string {
  if (value === null) return 'null';
  const nested = (child: Value, childType: DataType) => formatValue(child, childType, zone);
  switch (type.kind) {
    case 'double':
      return formatDouble(value as number);
    case 'float':
      return formatFloat(value as number);
    case 'decimal':
      return formatDecimal(value as bigint, type.scale);
    case 'binary':
      return bufferOf(value as Uint8Array).toString();
    case 'date':
      return formatDate(value as number);
    case 'timestamp':
      return formatLocalTimestamp(zone.toLocal(value as bigint));
    case 'timestamp_ntz':
      return formatLocalTimestamp(value as bigint);
    case 'yearMonthInterval':
      return formatYearMonth(value as number, type);
    case 'dayTimeInterval':
      return formatDayTime(value as bigint, type);
    case 'calendarInterval':
      return formatCalendarInterval(value as CalendarInterval);
    case 'array':
      return `[${(value as Value[]).map((element) => nested(element, type.element)).join(', ')}]`;
    case 'map':
      return `{${(value as MapValue).map(([k, v]) => `${nested(k, type.key)} -> ${nested(v, type.value)}`).join(', ')}}`;
    case 'struct':
      return `{${(value as Value[]).map((child, i) => nested(child, type.fields[i].type)).join(', ')}}`;
    default:
      return String(value);
  }
}

export const quoteString = (text: string) => `'${text.replace(/[\\']/g, '\\$&')}'`;

const SUFFIXES: Partial<Record<DataType['kind'], string>> = {
  tinyint: 'Y',
  smallint: 'S',
  bigint: 'L',
  double: 'D',
  float: 'F',
  decimal: 'BD',
};

/** The value as a SQL literal, for messages and names. */
export function valueSql(value: Value, type: DataType, zone: TimeZone): string {
  if (value === null) return 'NULL';
  const text = formatValue(value, type, zone);
  switch (type.kind) {
    case 'string':
      return quoteString(text);
    case 'binary':
      return `X'${hexOf(value as Uint8Array)}'`;
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz':
    case 'calendarInterval':
      return `${typeSql(type)} '${text}'`;
    default:
      return text + (SUFFIXES[type.kind] ?? '');
  }
}
