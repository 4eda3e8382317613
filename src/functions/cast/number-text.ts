// Numbers to and from UTF-8 text, as casts write and read them. The readers take only the usual spellings.

import { bit } from '../../columnar/loops.js';
import type { TextBuilder } from '../../columnar/text-builder.js';
import { fits64Bits, POWERS_OF_TEN, WideNumber } from '../../columnar/wide-numbers.js';
import { formatDouble } from '../../core/value-text.js';
import { findByte, isDigit } from '../string/bytes.js';

const ZERO = 0x30;
const PLUS = 0x2b;
const MINUS = 0x2d;
const POINT = 0x2e;
/** Any number with this many digits is a safe integer, and survives being a double. */
const SAFE_DIGITS = 15;
const MAX_EXACT_POWER = 22;

/** What a reader gives for text that it leaves to the exact tier. */
export const UNUSUAL = Number.NaN;
/** What a reader gives for text that is certainly no number. */
const MALFORMED = Number.POSITIVE_INFINITY;

/** The two digits of a number below 100, for `setUint16`. */
export const digitPair = (value: number) => 0x3030 + value + ((value * 103) >> 10) * 246;

/** Writes exactly `width` digits of a safe integer that is not negative. */
export function writeDigits(out: TextBuilder, value: number, width: number): void {
  const view = out.reserve(width);
  const first = out.size;
  let at = first + width - 1;
  let high = value;
  while (at >= first) {
    // Dividing 32-bit integers is much quicker, so the digits are taken nine at a time.
    const rest = high < 1e9 ? 0 : Math.floor(high / 1e9);
    let low = (high - rest * 1e9) | 0;
    const stop = Math.max(first, at - 8);
    for (; at > stop; at -= 2) {
      const hundreds = (low / 100) | 0;
      view.setUint16(at - 1, digitPair(low - hundreds * 100));
      low = hundreds;
    }
    if (at === stop) view.setUint8(at--, ZERO + (low % 10));
    high = rest;
  }
  out.size = first + width;
}

/** Writes a safe integer with at least `width` digits. */
export function writeInteger(out: TextBuilder, value: number, width = 1): void {
  if (value < 0) out.appendByte(MINUS);
  const size = Math.abs(value);
  let digitCount = Math.max(width, size >= 1e10 ? 11 : size >= 1e5 ? 6 : 1);
  while (digitCount <= SAFE_DIGITS && size >= POWERS_OF_TEN[digitCount]) digitCount++;
  writeDigits(out, size, digitCount);
}

/** Puts a point before the last `scale` digits. */
function insertPoint(out: TextBuilder, scale: number): void {
  if (scale === 0) return;
  const view = out.reserve(1);
  const point = out.size - scale;
  for (let at = out.size++; at > point; at--) view.setUint8(at, view.getUint8(at - 1));
  view.setUint8(point, POINT);
}

export function writeDecimal(out: TextBuilder, unscaled: number, scale: number): void {
  writeInteger(out, unscaled, scale + 1);
  insertPoint(out, scale);
}

const wide = new WideNumber();
const lowDigits = new Float64Array(4);

/** Two steps of long division by a million bring 64 bits down to a safe integer. */
function writeLong(out: TextBuilder, limbs: Int32Array, at: number): void {
  const flip = limbs[at + 1] >> 31;
  if (flip !== 0) out.appendByte(MINUS);
  const high = limbs[at + 1] ^ flip;
  const rest = (high % 1e6) * 2 ** 32 + ((limbs[at] ^ flip) >>> 0) - flip;
  const lowMillions = Math.floor(rest / 1e6);
  const millions = ((high / 1e6) | 0) * 2 ** 32 + lowMillions;
  if (millions > 0) writeInteger(out, millions);
  writeInteger(out, rest - lowMillions * 1e6, millions > 0 ? 6 : 1);
}

export function writeWideDecimal(out: TextBuilder, limbs: Int32Array, at: number, scale: number): void {
  if (scale === 0 && fits64Bits(limbs, at)) {
    writeLong(out, limbs, at);
    return;
  }
  const { digits, isNegative } = wide.load(limbs, at);
  if (isNegative) out.appendByte(MINUS);
  let count = 0;
  while (wide.length > 3) lowDigits[count++] = wide.divide(1e9);
  let high = 0;
  for (let i = wide.length - 1; i >= 0; i--) high = high * 0x10000 + digits[i];
  writeInteger(out, high, Math.max(scale + 1 - count * 9, 1));
  while (count > 0) writeDigits(out, lowDigits[--count], 9);
  insertPoint(out, scale);
}

/** Takes away the zeros at the end, but keeps `least` bytes in all. */
export function dropTrailingZeros(out: TextBuilder, least: number): void {
  while (out.size > least && out.view.getUint8(out.size - 1) === ZERO) out.size--;
}

const SHORT_PLACES = 8;

export function writeDouble(out: TextBuilder, value: number): void {
  const size = Math.abs(value);
  const unscaled = Math.round(value * 10 ** SHORT_PLACES);
  // Two decimals of fifteen digits are never the same double, so one that gives this double is its shortest form.
  if (size >= 1e-3 && size < 1e7 && unscaled / 10 ** SHORT_PLACES === value) {
    writeDecimal(out, unscaled, SHORT_PLACES);
    dropTrailingZeros(out, out.size - SHORT_PLACES + 1);
  } else out.appendString(formatDouble(value));
}

/** The error of rounding the product of two doubles, by Dekker's splitting. */
export function productError(a: number, b: number): number {
  const aHigh = a * 134217729 - (a * 134217729 - a);
  const bHigh = b * 134217729 - (b * 134217729 - b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

/** The double nearest to `(high + low) / 10 ** places`, or UNUSUAL where that is too near the middle of two to tell. */
function nearestDouble(high: number, low: number, places: number): number {
  const divisor = POWERS_OF_TEN[places];
  const quotient = high / divisor;
  const correction = (high - quotient * divisor - productError(quotient, divisor) + low) / divisor;
  const doubt = quotient * 2 ** -80;
  const result = quotient + (correction + doubt);
  return result === quotient + (correction - doubt) ? result : UNUSUAL;
}

/** Takes a scale of up to 22. It may give UNUSUAL. */
export function wideToDouble(limbs: Int32Array, at: number, scale: number): number {
  if (scale === 0 && fits64Bits(limbs, at)) return limbs[at + 1] * 2 ** 32 + (limbs[at] >>> 0);
  const { digits, length, isNegative } = wide.load(limbs, at);
  let high = 0;
  let low = 0;
  for (let i = length - 1; i >= 0; i--) {
    const shifted = high * 0x10000;
    high = shifted + digits[i];
    low = low * 0x10000 + (digits[i] - (high - shifted));
  }
  const size = nearestDouble(high, low, scale);
  return isNegative ? -size : size;
}

const signLength = (text: DataView, start: number, end: number) =>
  bit(start < end && (text.getUint8(start) === MINUS || text.getUint8(start) === PLUS));

export function readInteger(text: DataView, start: number, end: number): number {
  const first = start + signLength(text, start, end);
  if (first === end) return MALFORMED;
  let value = 0;
  for (let at = first; at < end; at++) {
    const byte = text.getUint8(at);
    if (!isDigit(byte)) return byte > PLUS && byte !== 0x7f ? MALFORMED : UNUSUAL;
    value = value * 10 + (byte - ZERO);
  }
  if (end - first > SAFE_DIGITS) return UNUSUAL;
  return text.getUint8(start) === MINUS ? 0 - value : value;
}

const MAX_READ_DIGITS = 24;
/** Letters with which no spelling of a number starts, as Infinity and NaN do. */
const startsNoNumber = (byte: number) =>
  byte > 0x39 && byte !== 0x7f && (byte | 0x20) !== 0x69 && (byte | 0x20) !== 0x6e;

export function readDouble(text: DataView, start: number, end: number): number {
  if (start === end || startsNoNumber(text.getUint8(start))) return MALFORMED;
  // The first fifteen digits that count, and those after them.
  let head = 0;
  let tail = 0;
  let tailLength = 0;
  let point = -1;
  const first = start + signLength(text, start, end);
  for (let at = first; at < end; at++) {
    const byte = text.getUint8(at);
    if (byte === POINT && point < 0) point = at;
    else if (!isDigit(byte)) return UNUSUAL;
    else if (head < 1e14) head = head * 10 + (byte - ZERO);
    else {
      tail = tail * 10 + (byte - ZERO);
      tailLength++;
    }
  }
  const places = point < 0 ? 0 : end - point - 1;
  if (end - first <= bit(point >= 0) || places > MAX_EXACT_POWER || SAFE_DIGITS + tailLength > MAX_READ_DIGITS)
    return UNUSUAL;
  const factor = POWERS_OF_TEN[tailLength];
  const size =
    tailLength === 0
      ? head / POWERS_OF_TEN[places]
      : nearestDouble(head * factor, productError(head, factor) + tail, places);
  return text.getUint8(start) === MINUS ? -size : size;
}

/** The unscaled value, rounded to `scale` places. Takes a scale of up to 22. */
export function readDecimal(text: DataView, start: number, end: number, scale: number): number {
  const first = start + signLength(text, start, end);
  let value = 0;
  let places = -1;
  for (let at = first; at < end; at++) {
    const byte = text.getUint8(at);
    if (byte === POINT && places < 0) places = 0;
    else if (!isDigit(byte)) return UNUSUAL;
    else {
      if (places >= 0) places++;
      if (places <= scale) value = value * 10 + (byte - ZERO);
      else if (places === scale + 1 && byte >= ZERO + 5) value++;
    }
  }
  value *= POWERS_OF_TEN[Math.min(Math.max(scale - places, 0), scale)];
  if (end - first <= bit(places >= 0) || value >= 2 ** 53) return UNUSUAL;
  return text.getUint8(start) === MINUS ? 0 - value : value;
}

const MAX_WIDE_TEXT = 48;

/** `readDecimal` for values of any width, and scales up to 38. A point is refused unless `takesPoint`. */
export function readWideDecimal(text: DataView, start: number, end: number, scale: number, takesPoint: boolean) {
  const first = start + signLength(text, start, end);
  const point = takesPoint ? findByte(text, first, end, POINT) : end;
  if (end - first <= bit(point < end) || end - first > MAX_WIDE_TEXT) return undefined;
  wide.length = 0;
  wide.isNegative = text.getUint8(start) === MINUS;
  for (let at = first; at < end; ) {
    let value = 0;
    let count = 0;
    for (; at < end && count < 10; at++) {
      if (at === point) continue;
      if (!isDigit(text.getUint8(at))) return undefined;
      value = value * 10 + (text.getUint8(at) - ZERO);
      count++;
    }
    wide.multiplyAdd(POWERS_OF_TEN[count], value);
  }
  wide.rescale(scale - Math.max(end - point - 1, 0));
  return wide;
}
