// Helpers that generated code calls on UTF-8 text, given as bytes with a start and an end.

import { equalBytes } from '../../columnar/bytes.js';
import { countCharacters } from './characters.js';

export type Bytes = Uint8Array;

const SPACE = 0x20;

export function skipSpaces(bytes: Bytes, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] === SPACE) at++;
  return at;
}

export function skipSpacesBack(bytes: Bytes, start: number, end: number): number {
  let at = end;
  while (at > start && bytes[at - 1] === SPACE) at--;
  return at;
}

export const startsWithBytes = (text: Bytes, start: number, end: number, part: Bytes, from: number, to: number) =>
  to - from <= end - start && equalBytes(text, start, start + to - from, part, from, to);

export const endsWithBytes = (text: Bytes, start: number, end: number, part: Bytes, from: number, to: number) =>
  to - from <= end - start && equalBytes(text, end - (to - from), end, part, from, to);

export function indexOfBytes(text: Bytes, start: number, end: number, part: Bytes, from: number, to: number): number {
  if (from === to) return start;
  const first = part[from];
  for (let at = start; at + to - from <= end; at++)
    if (text[at] === first && equalBytes(text, at, at + to - from, part, from, to)) return at;
  return -1;
}

export function positionOfBytes(
  text: Bytes,
  start: number,
  end: number,
  part: Bytes,
  from: number,
  to: number,
): number {
  const at = indexOfBytes(text, start, end, part, from, to);
  return at < 0 ? 0 : countCharacters(text, start, at) + 1;
}

/** Where the text goes on after `count` separators, or `end`. */
export function skipParts(text: Bytes, start: number, end: number, separator: Bytes, count: number): number {
  let at = start;
  for (let skipped = 0; skipped < count && at < end; skipped++)
    at = Math.min(end, endOfPart(text, at, end, separator) + separator.length);
  return at;
}

export function endOfPart(text: Bytes, start: number, end: number, separator: Bytes): number {
  const at = indexOfBytes(text, start, end, separator, 0, separator.length);
  return at < 0 ? end : at;
}
