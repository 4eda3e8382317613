// The tokens of strict JSON in UTF-8, and reading one of them.

import { bit } from '../../columnar/loops.js';
import { byteSetOf, firstFlagged, isDigit } from '../string/bytes.js';
import { escapedByte } from './byte-codes.js';

export const OBJECT = 0;
export const ARRAY = 1;
/** Of a member. It has no escapes. */
export const NAME = 2;
export const PLAIN_STRING = 3;
export const ESCAPED_STRING = 4;
export const WHOLE_NUMBER = 5;
export const REAL_NUMBER = 6;
export const TRUE_WORD = 7;
export const FALSE_WORD = 8;
export const NULL_WORD = 9;

export const NO_TOKEN = -1;
/** A token is the place of its words in the tape: a kind, where its text starts and ends, and the token after its parts. */
export const TOKEN_WORDS = 4;

export const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const MINUS = 0x2d;
const lastFourBytes = (word: string) => Buffer.from(word).readInt32LE(word.length - 4);
const TRUE_BYTES = lastFourBytes('true');
const FALSE_BYTES = lastFourBytes('false');
const NULL_BYTES = lastFourBytes('null');
const ESCAPE_LETTERS = byteSetOf('"\\/bfnrt');

export function skipSpace(text: DataView, start: number, end: number): number {
  let at = start;
  for (; at < end; at++) {
    const byte = text.getUint8(at);
    if (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) break;
  }
  return at;
}

/** The offset of the first quote, backslash or control character, or `end`. */
export function skipPlainText(text: DataView, start: number, end: number): number {
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = text.getInt32(at, true);
    // Flipping one bit makes a quote the byte just after the control characters.
    const flags = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    if (flags !== 0) return at + firstFlagged(flags);
  }
  for (; at < end; at++) {
    const byte = text.getUint8(at);
    if (byte === QUOTE || byte === BACKSLASH || byte < 0x20) break;
  }
  return at;
}

/** From a backslash on: the offset of the closing quote, or `end` if the string is malformed. */
function skipEscapedText(text: DataView, start: number, end: number): number {
  let at = start;
  while (at + 1 < end && text.getUint8(at) === BACKSLASH) {
    const isUnit =
      text.getUint8(at + 1) === 0x75 && (escapedByte(text, at + 1, end) | escapedByte(text, at + 3, end)) >= 0;
    if (!isUnit && ESCAPE_LETTERS[text.getUint8(at + 1)] === 0) return end;
    at = skipPlainText(text, at + (isUnit ? 6 : 2), end);
  }
  return at < end && text.getUint8(at) === QUOTE ? at : end;
}

/** The offset after one or more digits, or `end` if there is none. */
function skipDigits(text: DataView, start: number, end: number): number {
  let at = start;
  while (at < end && isDigit(text.getUint8(at))) at++;
  return at > start ? at : end;
}

/** The offset after the fraction and the exponent of a number, if it has those. */
function skipRealPart(text: DataView, start: number, end: number): number {
  const at = text.getUint8(start) === 0x2e ? skipDigits(text, start + 1, end) : start;
  if (at + 1 >= end || (text.getUint8(at) | 0x20) !== 0x65) return at;
  const sign = text.getUint8(at + 1);
  return skipDigits(text, at + 1 + bit(sign === MINUS || sign === 0x2b), end);
}

/**
 * These read a scalar into a token. They give the offset after it, or at least `end` if it is malformed. Nothing well
 * formed ends there, since the document must still close.
 */
export function readStringToken(text: DataView, start: number, end: number, words: Int32Array, token: number): number {
  let stop = skipPlainText(text, start + 1, end);
  const isPlain = stop < end && text.getUint8(stop) === QUOTE;
  if (!isPlain) stop = skipEscapedText(text, stop, end);
  words[token] = isPlain ? PLAIN_STRING : ESCAPED_STRING;
  words[token + 1] = start + 1;
  words[token + 2] = stop;
  return stop + 1;
}

export function readNumberToken(text: DataView, start: number, end: number, words: Int32Array, token: number): number {
  const digits = start + bit(text.getUint8(start) === MINUS);
  const wholeEnd = skipDigits(text, digits, end);
  if (wholeEnd === end || (text.getUint8(digits) === 0x30 && wholeEnd > digits + 1)) return end;
  const next = text.getUint8(wholeEnd);
  const stop = next === 0x2e || (next | 0x20) === 0x65 ? skipRealPart(text, wholeEnd, end) : wholeEnd;
  words[token] = stop === wholeEnd ? WHOLE_NUMBER : REAL_NUMBER;
  words[token + 1] = start;
  words[token + 2] = stop;
  return stop;
}

export function readWordToken(text: DataView, start: number, end: number, words: Int32Array, token: number): number {
  const first = text.getUint8(start);
  const stop = start + (first === 0x66 ? 5 : 4);
  const word = stop < end ? text.getInt32(stop - 4, true) : 0;
  words[token] = first === 0x66 ? FALSE_WORD : first === 0x74 ? TRUE_WORD : NULL_WORD;
  words[token + 1] = start;
  words[token + 2] = stop;
  return word === (first === 0x66 ? FALSE_BYTES : first === 0x74 ? TRUE_BYTES : NULL_BYTES) ? stop : end;
}

/** Whether a number with a fraction is short, and spelled as its double would be. */
export function isAsPrinted(text: DataView, start: number, end: number): boolean {
  const first = start + bit(text.getUint8(start) === MINUS);
  const point = skipDigits(text, first, end);
  if (end - first > 16 || point - first > 7 || text.getUint8(point) !== 0x2e) return false;
  for (let at = point + 1; at < end; at++) if (!isDigit(text.getUint8(at))) return false;
  const isTiny = text.getUint8(first) === 0x30 && text.getUint8(point + 1) === 0x30;
  return !isTiny && (text.getUint8(end - 1) !== 0x30 || end === point + 2);
}
