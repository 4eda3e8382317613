// Reads intervals: lists of units ('1 day 2 hours') and the standard's fields ('1 02:00').
import { trimAll } from './datetime-text.js';
import { SqlError } from './errors.js';
import { DAY_TIME_UNITS, MICROS_PER_UNIT } from './interval-text.js';
import { type DayTimeType, type DayTimeUnit, typeSql, type YearMonthType, type YearMonthUnit } from './types.js';
import type { CalendarInterval } from './values.js';

/** For each unit: the field of an interval type that holds it, its part of a calendar interval, and its size there. */
const UNITS = new Map<string, readonly [field: YearMonthUnit | DayTimeUnit, part: number, size: bigint]>([
  ['year', ['year', 0, 12n]],
  ['month', ['month', 0, 1n]],
  ['week', ['day', 1, 7n]],
  ['day', ['day', 1, 1n]],
  ['hour', ['hour', 2, MICROS_PER_UNIT.hour]],
  ['minute', ['minute', 2, MICROS_PER_UNIT.minute]],
  ['second', ['second', 2, MICROS_PER_UNIT.second]],
  ['millisecond', ['second', 2, 1000n]],
  ['microsecond', ['second', 2, 1n]],
]);

const fits = (value: bigint, bits: number) => BigInt.asIntN(bits, value) === value;
const fractionMicros = (digits = '') => BigInt(digits.slice(0, 6).padEnd(6, '0'));

export type UnitList = Readonly<{ interval: CalendarInterval; fields: ReadonlySet<YearMonthUnit | DayTimeUnit> }>;

/** Undefined if the text is no list of amounts and units, or a total overflows. */
export function parseUnitList(input: string): UnitList | undefined {
  const text = trimAll(input)
    .toLowerCase()
    .replace(/^interval[\0- ]+/, '');
  const item = /([+-]?)[\0- ]*(?=\.?\d)(\d{0,20})(?:\.(\d{0,9}))?[\0- ]+([a-z]+?)s?(?:[\0- ]+|$)/y;
  const totals = [0n, 0n, 0n];
  const fields = new Set<YearMonthUnit | DayTimeUnit>();
  do {
    const [, sign, whole, fraction, name] = item.exec(text) ?? [];
    const unit = UNITS.get(name!);
    if (!unit || (fraction !== undefined && name !== 'second')) return undefined;
    const [field, part, size] = unit;
    totals[part] += (BigInt(whole!) * size + fractionMicros(fraction)) * (sign === '-' ? -1n : 1n);
    if (!fits(totals[part], part === 2 ? 64 : 32)) return undefined;
    fields.add(field);
  } while (item.lastIndex < text.length);
  return { interval: [Number(totals[0]), Number(totals[1]), totals[2]], fields };
}

const invalid = (kind: string, text: string, type: YearMonthType | DayTimeType, problem: string) =>
  new SqlError(`INVALID_INTERVAL_FORMAT.${kind}`, `'${text}' is not a valid ${typeSql(type)}: ${problem}.`);

/** The sign and the unsigned fields of `-1-2`, or of a whole literal of the same type. */
function signedFields(input: string, type: YearMonthType | DayTimeType): [sign: bigint, fields: string] {
  const text = trimAll(input);
  const literal = /^interval\s+([+-]?)'([^']*)'\s+([a-z\s]+)$/i.exec(text);
  const isLiteral = literal && `INTERVAL ${literal[3].toUpperCase().replace(/\s+/g, ' ')}` === typeSql(type);
  const [outerSign, fields] = isLiteral ? literal.slice(1) : ['', text];
  return [(outerSign === '-') === (fields[0] === '-') ? 1n : -1n, fields.replace(/^[+-]/, '')];
}

export function parseYearMonth(text: string, type: YearMonthType): number {
  const [sign, fields] = signedFields(text, type);
  const match = (type.start === type.end ? /^(\d{1,20})$/ : /^(\d{1,20})-(\d{1,20})$/).exec(fields);
  if (!match)
    throw invalid(
      'UNMATCHED_FORMAT_STRING',
      text,
      type,
      `expected ${type.start === type.end ? 'a whole number' : 'years-months'}`,
    );
  const months = BigInt(match[2] ?? 0);
  const total = sign * (BigInt(match[1]) * (type.start === 'year' ? 12n : 1n) + months);
  if (months > 11n || !fits(total, 32)) throw invalid('INTERVAL_PARSING', text, type, 'a field is out of range');
  return Number(total);
}

export function parseDayTime(text: string, type: DayTimeType): bigint {
  const [sign, fields] = signedFields(text, type);
  const units = DAY_TIME_UNITS.slice(DAY_TIME_UNITS.indexOf(type.start), DAY_TIME_UNITS.indexOf(type.end) + 1);
  const shape = units.map((unit, i) => (i === 0 ? '' : unit === 'hour' ? ' ' : ':'));
  const source = shape.map((separator) => (separator ? `${separator}(\\d\\d?)` : '(\\d{1,13})')).join('');
  const match = new RegExp(`^${source}${type.end === 'second' ? '(?:\\.(\\d{1,9}))?' : ''}$`).exec(fields);
  if (!match)
    throw invalid(
      'UNMATCHED_FORMAT_STRING_WITH_NOTICE',
      text,
      type,
      `expected '${units.map((unit, i) => `${shape[i]}${unit}s`).join('')}'`,
    );
  const counts = units.map((_, i) => BigInt(match[i + 1]));
  const total =
    sign *
    counts.reduce((sum, count, i) => sum + count * MICROS_PER_UNIT[units[i]], fractionMicros(match[units.length + 1]));
  if (!fits(total, 64) || counts.some((count, i) => i > 0 && count >= (units[i] === 'hour' ? 24n : 60n)))
    throw invalid('INTERVAL_PARSING', text, type, 'a field is out of range');
  return total;
}
