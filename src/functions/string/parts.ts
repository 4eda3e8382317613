// Where a part of a text starts and ends, for inline code. Text is given as a view with a start and an end.

import { equalTexts } from '../../columnar/compare-rows.js';
import {
  countCharacters,
  findByte,
  indexOfBytes,
  lastIndexOfBytes,
  skipCharacters,
  skipCharactersBack,
} from './bytes.js';

export function substringStart(text: DataView, start: number, end: number, position: number): number {
  return position < 0
    ? skipCharactersBack(text, start, end, -position)
    : skipCharacters(text, start, end, position - 1);
}

/** `from` is where the part starts. What would lie before the text counts toward its length. */
export function substringEnd(
  text: DataView,
  start: number,
  end: number,
  from: number,
  position: number,
  count: number,
) {
  const missing = position < 0 && from === start ? -position - countCharacters(text, start, end) : 0;
  return skipCharacters(text, from, end, count - missing);
}

/** The position of `part`, counted in characters from 1, at or after the position `first`. 0 if there is none. */
export function positionOfBytes(
  text: DataView,
  start: number,
  end: number,
  part: DataView,
  from: number,
  to: number,
  first: number,
): number {
  if (first < 1 || from === to) return first < 1 ? 0 : 1;
  const at = indexOfBytes(text, skipCharacters(text, start, end, first - 1), end, part, from, to);
  return at < 0 ? 0 : countCharacters(text, start, at) + 1;
}

/** Where the first separator starts, or `end`. */
export function endOfPart(text: DataView, start: number, end: number, separator: DataView, from: number, to: number) {
  const at = from === to ? -1 : indexOfBytes(text, start, end, separator, from, to);
  return at < 0 ? end : at;
}

function countParts(text: DataView, start: number, end: number, separator: DataView, from: number, to: number): number {
  let count = 1;
  for (let at = endOfPart(text, start, end, separator, from, to); at < end; count++)
    at = endOfPart(text, at + to - from, end, separator, from, to);
  return count;
}

/** Where the part at a position starts, which counts from 1 or back from -1. `end` if there is no such part. */
export function startOfPart(
  text: DataView,
  start: number,
  end: number,
  separator: DataView,
  from: number,
  to: number,
  position: number,
): number {
  // A longer separator may overlap itself, and then only counting from the start finds the same parts.
  if (position < 0 && to - from === 1) {
    let at = end;
    for (let left = -position; left > 0; left--) {
      if (at < start) return end;
      at = Math.max(lastIndexOfBytes(text, start, end, separator, from, to, at), start - 1);
    }
    return at + 1;
  }
  const skipped = position > 0 ? position - 1 : countParts(text, start, end, separator, from, to) + position;
  let at = skipped < 0 ? end : start;
  for (let left = skipped; left > 0 && at < end; left--)
    at = Math.min(end, endOfPart(text, at, end, separator, from, to) + to - from);
  return at;
}

/** For `substring_index`: where its result ends if `count` is positive, and where it starts otherwise. */
export function cutAtOccurrence(
  text: DataView,
  start: number,
  end: number,
  separator: DataView,
  from: number,
  to: number,
  count: number,
): number {
  if (from === to || count === 0) return count > 0 ? start : end;
  let at = count > 0 ? start - 1 : end;
  for (let left = Math.abs(count); left > 0; left--) {
    at =
      count > 0
        ? indexOfBytes(text, at + 1, end, separator, from, to)
        : lastIndexOfBytes(text, start, end, separator, from, to, at);
    if (at < 0) return count > 0 ? end : start;
  }
  return count > 0 ? at : at + to - from;
}

const COMMA = 0x2c;

export function positionInList(item: DataView, from: number, to: number, list: DataView, start: number, end: number) {
  for (let at = start, position = 1; at <= end; position++) {
    const next = findByte(list, at, end, COMMA);
    if (equalTexts(item, from, to, list, at, next)) return position;
    at = next + 1;
  }
  return 0;
}
