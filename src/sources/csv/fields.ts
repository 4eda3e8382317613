// The common spellings of values, read from a field's bytes without making a string.
import { daysInMonth, microsOfDay, toEpochDay } from '../../core/calendar.js';
import { type CsvRecords, startsWith } from '../../core/csv-records.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { Options } from '../../logical/syntax.js';
import { textOption } from '../options.js';
import { MAX_DOUBLE_DIGITS } from '../text/number-profile.js';

const SPACE = 0x20;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const COLON = 0x3a;
const LETTER_T = 0x54;
const LETTER_Z = 0x5a;
const MICROS_DIGITS = 6;
const MICROS_PER_DAY = 86_400e6;
const TIMESTAMP_LENGTH = 19;
const DATE_LENGTH = 10;

/** Reads numbers such as `-12.50`, of few enough digits to be exact. */
export class ShortNumber {
  /** The digits before and after the separator in the number that was read last. */
  wholeDigits = 0;
  scale = 0;
  readonly #separator: number;

  constructor(separator: '.' | ',') {
    this.#separator = separator.charCodeAt(0);
  }

  /** The number without its separator, or NaN for other text. */
  read(bytes: Uint8Array, start: number, end: number): number {
    const first = bytes[start] === MINUS ? start + 1 : start;
    let value = 0;
    let point = end;
    for (let at = first; at < end; at++) {
      const byte = bytes[at];
      if (byte >= 0x30 && byte <= 0x39) value = value * 10 + (byte - 0x30);
      else if (byte === this.#separator && point === end) point = at;
      else return Number.NaN;
    }
    const scale = point === end ? 0 : end - point - 1;
    if (point <= first || point === end - 1 || point - first + scale > MAX_DOUBLE_DIGITS) return Number.NaN;
    this.wholeDigits = point - first;
    this.scale = scale;
    return first === start ? value : -value;
  }
}

/** The field must be a number. */
export function hasLeadingZero(bytes: Uint8Array, start: number, wholeDigits: number): boolean {
  return wholeDigits > 1 && bytes[bytes[start] === MINUS ? start + 1 : start] === ZERO;
}

/** Negative if a byte is not a digit. */
function digitsAt(bytes: Uint8Array, start: number, count: number): number {
  let value = 0;
  for (let at = start; at < start + count; at++) {
    const digit = bytes[at] - 0x30;
    if (digit < 0 || digit > 9) return -1;
    value = value * 10 + digit;
  }
  return value;
}

function twoDigitsAt(bytes: Uint8Array, start: number): number {
  const tens = bytes[start] - 0x30;
  const ones = bytes[start + 1] - 0x30;
  return tens >>> 0 > 9 || ones >>> 0 > 9 ? -1 : tens * 10 + ones;
}

/** The first day and the length of each month from year 0 to 9999. They are computed when first needed. */
const monthStarts = new Int32Array(10_000 * 12);
const monthLengths = new Uint8Array(10_000 * 12);

/** The day of `2025-03-04`, or NaN for other text. */
export function readIsoDate(bytes: Uint8Array, start: number, end: number): number {
  if (end - start !== DATE_LENGTH || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return Number.NaN;
  const century = twoDigitsAt(bytes, start);
  const yearOfCentury = twoDigitsAt(bytes, start + 2);
  const month = twoDigitsAt(bytes, start + 5);
  const day = twoDigitsAt(bytes, start + 8);
  if ((century | yearOfCentury | (month - 1) | (12 - month) | (day - 1)) < 0) return Number.NaN;
  const year = century * 100 + yearOfCentury;
  const index = year * 12 + month - 1;
  if (monthLengths[index] === 0) {
    monthStarts[index] = toEpochDay(year, month, 1);
    monthLengths[index] = daysInMonth(year, month);
  }
  return day <= monthLengths[index] ? monthStarts[index] + day - 1 : Number.NaN;
}

/** Reads `2025-03-04 05:06:07.89`, perhaps with a T and a Z, except on days when the zone's clocks change. */
export class IsoTimestamp {
  /** Whether the timestamp that was read last ends with Z. */
  isUtc = false;
  readonly #offsetsByDay = new Map<number, number>();

  constructor(private readonly zone: TimeZone) {}

  /** NaN for other text, and for a time too far from 1970 to be exact. */
  read(bytes: Uint8Array, start: number, fieldEnd: number): number {
    this.isUtc = bytes[fieldEnd - 1] === LETTER_Z;
    const time = start + DATE_LENGTH;
    const end = this.isUtc ? fieldEnd - 1 : fieldEnd;
    const fractionDigits = end - start - TIMESTAMP_LENGTH - 1;
    const hasForm =
      (fractionDigits === -1 ||
        (fractionDigits > 0 && fractionDigits <= MICROS_DIGITS && bytes[start + TIMESTAMP_LENGTH] === POINT)) &&
      (bytes[time] === SPACE || bytes[time] === LETTER_T) &&
      bytes[time + 3] === COLON &&
      bytes[time + 6] === COLON;
    const day = hasForm ? readIsoDate(bytes, start, time) : Number.NaN;
    if (Number.isNaN(day)) return Number.NaN;
    const hours = digitsAt(bytes, time + 1, 2);
    const minutes = digitsAt(bytes, time + 4, 2);
    const seconds = digitsAt(bytes, time + 7, 2);
    const fraction = digitsAt(bytes, end - fractionDigits, fractionDigits);
    if ((hours | minutes | seconds | fraction) < 0 || hours > 23 || minutes > 59 || seconds > 59) return Number.NaN;
    const withinDay = (hours * 3600 + minutes * 60 + seconds) * 1e6 + fraction * 10 ** (MICROS_DIGITS - fractionDigits);
    const micros = day * MICROS_PER_DAY + (withinDay - (this.isUtc ? 0 : this.#offsetOn(day)));
    return Math.abs(micros) < Number.MAX_SAFE_INTEGER - 2 * MICROS_PER_DAY ? micros : Number.NaN;
  }

  #offsetOn(day: number): number {
    let offset = this.#offsetsByDay.get(day);
    if (offset === undefined) {
      const before = this.zone.offsetSeconds(microsOfDay(day - 1));
      const after = this.zone.offsetSeconds(microsOfDay(day + 2));
      offset = before === after ? before * 1e6 : Number.NaN;
      this.#offsetsByDay.set(day, offset);
    }
    return offset;
  }
}

/** As in Spark, `""` is empty text only when `nullValue` gives NULL another spelling. */
export class NullTest {
  readonly #marker: Uint8Array;

  constructor(options: Options) {
    this.#marker = new Uint8Array(Buffer.from(textOption(options, 'nullValue') ?? ''));
  }

  /** A field that is longer than this cannot be NULL. */
  get maxLength(): number {
    return this.#marker.length;
  }

  isNull(records: CsvRecords, field: number): boolean {
    const start = records.starts[field];
    const length = records.ends[field] - start;
    if (length === 0) return this.#marker.length === 0 || !records.isQuoted(field);
    return length === this.#marker.length && startsWith(records.bytes, start, this.#marker);
  }
}
