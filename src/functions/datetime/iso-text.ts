// Dates and timestamps to and from UTF-8 text, as casts write and read them. The readers take only the usual spellings,
// and give NaN for the others, which are left to the exact tier.
import type { TextBuilder } from '../../columnar/text-builder.js';
import { isValidDate, SECONDS_PER_DAY, toCivil, toEpochDay } from '../../core/calendar.js';
import type { TimeZone } from '../../core/time-zone.js';
import { digitPair, dropTrailingZeros, writeDigits } from '../cast/number-text.js';
import { isDigit } from '../string/bytes.js';

const DASH = 0x2d;
const PLUS = 0x2b;
const COLON = 0x3a;
const POINT = 0x2e;
const SPACE = 0x20;
const LETTER_T = 0x54;
const LETTER_Z = 0x5a;
const DATE_LENGTH = 10;
const SECONDS_END = 19;
const MAX_OFFSET_SECONDS = 18 * 3600;

export function writeDate(out: TextBuilder, epochDay: number): boolean {
  const { year, month, day } = toCivil(epochDay);
  if (year < 0 || year > 9999) return false;
  const view = out.reserve(DATE_LENGTH);
  const at = out.size;
  view.setUint16(at, digitPair((year / 100) | 0));
  view.setUint16(at + 2, digitPair((year | 0) % 100));
  view.setUint8(at + 4, DASH);
  view.setUint16(at + 5, digitPair(month));
  view.setUint8(at + 7, DASH);
  view.setUint16(at + 8, digitPair(day));
  out.size += DATE_LENGTH;
  return true;
}

export function writeTimestamp(out: TextBuilder, localMicros: number): void {
  const allSeconds = Math.floor(localMicros / 1e6);
  const epochDay = Math.floor(allSeconds / SECONDS_PER_DAY) | 0;
  const seconds = (allSeconds - epochDay * SECONDS_PER_DAY) | 0;
  writeDate(out, epochDay);
  const view = out.reserve(9);
  const at = out.size;
  view.setUint8(at, SPACE);
  view.setUint16(at + 1, digitPair((seconds / 3600) | 0));
  view.setUint8(at + 3, COLON);
  view.setUint16(at + 4, digitPair(((seconds / 60) | 0) % 60));
  view.setUint8(at + 6, COLON);
  view.setUint16(at + 7, digitPair(seconds % 60));
  out.size += 9;
  const fraction = localMicros - allSeconds * 1e6;
  if (fraction === 0) return;
  out.appendByte(POINT);
  writeDigits(out, fraction, 6);
  dropTrailingZeros(out, 0);
}

/** Two digits as a number, or one that is far below zero. */
function readPair(text: DataView, at: number): number {
  const tens = text.getUint8(at);
  const ones = text.getUint8(at + 1);
  return isDigit(tens) && isDigit(ones) ? (tens & 15) * 10 + (ones & 15) : -100_000;
}

/** `yyyy-MM-dd`, alone or before a time. */
export function readDate(text: DataView, start: number, end: number): number {
  if (end - start < DATE_LENGTH || text.getUint8(start + 4) !== DASH || text.getUint8(start + 7) !== DASH)
    return Number.NaN;
  const next = end - start > DATE_LENGTH ? text.getUint8(start + DATE_LENGTH) : SPACE;
  const year = readPair(text, start) * 100 + readPair(text, start + 2);
  const month = readPair(text, start + 5);
  const day = readPair(text, start + 8);
  const isValid = year >= 0 && isValidDate(year, month, day) && (next === SPACE || next === LETTER_T);
  return isValid ? toEpochDay(year, month, day) : Number.NaN;
}

/** The seconds of `Z`, or of a sign, hours and minutes with or without a colon. It must take up the whole range. */
export function readOffset(text: DataView, start: number, end: number): number {
  const sign = start < end ? text.getUint8(start) : 0;
  if (end - start === 1 && sign === LETTER_Z) return 0;
  const isWellFormed = end - start === 5 || (end - start === 6 && text.getUint8(start + 3) === COLON);
  if (!isWellFormed || (sign !== PLUS && sign !== DASH)) return Number.NaN;
  const hours = readPair(text, start + 1);
  const minutes = readPair(text, end - 2);
  const seconds = hours * 3600 + minutes * 60;
  if (hours < 0 || minutes < 0 || minutes > 59 || seconds > MAX_OFFSET_SECONDS) return Number.NaN;
  return sign === DASH ? 0 - seconds : seconds;
}

/** The microseconds of the digits after a point. */
export function readFraction(text: DataView, start: number, end: number): number {
  let micros = 0;
  for (let at = start; at < start + 6; at++) micros = micros * 10 + (at < end ? text.getUint8(at) & 15 : 0);
  return micros;
}

/**
 * The instant of a reading of the clocks, at an offset if the text had one. Without a zone it is the reading itself.
 * NaN if it is no safe integer.
 */
export function placedInZone(seconds: number, micros: number, offset: number | undefined, zone: TimeZone | undefined) {
  if (!(Math.abs(seconds) < 9e9) || Number.isNaN(offset)) return Number.NaN;
  return (zone ? seconds - (offset ?? zone.offsetOfLocal(seconds)) : seconds) * 1e6 + micros;
}

/** A date, and perhaps `HH:mm:ss` with a fraction and an offset. */
export function readTimestamp(text: DataView, start: number, end: number, zone: TimeZone | undefined): number {
  const midnight = readDate(text, start, end) * SECONDS_PER_DAY;
  if (end - start === DATE_LENGTH) return placedInZone(midnight, 0, undefined, zone);
  if (end - start < SECONDS_END || text.getUint8(start + 13) !== COLON || text.getUint8(start + 16) !== COLON)
    return Number.NaN;
  const hours = readPair(text, start + 11);
  const minutes = readPair(text, start + 14);
  const seconds = readPair(text, start + 17);
  if (hours >>> 0 > 23 || minutes >>> 0 > 59 || seconds >>> 0 > 59) return Number.NaN;
  let at = start + SECONDS_END;
  let micros = 0;
  if (at < end && text.getUint8(at) === POINT) {
    const first = ++at;
    while (at < end && isDigit(text.getUint8(at))) at++;
    micros = readFraction(text, first, at);
  }
  const offset = at < end ? readOffset(text, at, end) : undefined;
  return placedInZone(midnight + hours * 3600 + minutes * 60 + seconds, micros, offset, zone);
}
