// Searching and counting in UTF-8 text that is given as a view with a start and an end. Most loops take four bytes a round.

import { isUtf8 } from 'node:buffer';
import { equalWords } from '../../columnar/bytes.js';
import { equalTexts } from '../../columnar/compare-rows.js';
import { bytesAt } from '../../columnar/text-builder.js';
import type { Argument } from '../definition.js';

const ONES = 0x01010101;
const HIGH_BITS = 0x80808080 | 0;

/** The high bit of each byte that is 0. Bits above the lowest may also be set for bytes that are not. */
export const zeroBytes = (word: number) => (word - ONES) & ~word & HIGH_BITS;
/** The place in its word of the lowest byte that is flagged. */
export const firstFlagged = (flags: number) => (31 - Math.clz32(flags & -flags)) >> 3;
export const isDigit = (byte: number) => (byte - 0x30) >>> 0 < 10;
const startsCharacter = (byte: number) => (byte & 0xc0) !== 0x80;

/** A table by byte, with 1 for each character of `members`, which are ASCII. */
export function byteSetOf(members: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const member of members) set[member.charCodeAt(0)] = 1;
  return set;
}

/** The text of a constant argument, if it is all ASCII. */
export const asciiConstant = ({ constant }: Argument) =>
  typeof constant === 'string' && Buffer.byteLength(constant) === constant.length ? constant : undefined;

export function isAsciiRange(text: DataView, start: number, end: number): boolean {
  let bits = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) bits |= text.getInt32(at, true);
  for (; at < end; at++) bits |= text.getUint8(at);
  return (bits & HIGH_BITS) === 0;
}

export const isUtf8Range = (text: DataView, start: number, end: number) =>
  isAsciiRange(text, start, end) || isUtf8(bytesAt(text, start, end));

export function countCharacters(text: DataView, start: number, end: number): number {
  let count = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = text.getInt32(at, true);
    // A byte that continues a character starts with the bits 10.
    count -= Math.imul((word & ~(word << 1) & HIGH_BITS) >>> 7, ONES) >>> 24;
  }
  for (; at < end; at++) if (!startsCharacter(text.getUint8(at))) count--;
  return count;
}

/** The offset after `count` characters, or `end`. */
export function skipCharacters(text: DataView, start: number, end: number, count: number): number {
  if (count >= end - start) return end;
  let at = start;
  let left = count;
  for (; left >= 4 && (text.getInt32(at, true) & HIGH_BITS) === 0; left -= 4) at += 4;
  for (; left > 0 && at < end; left--) {
    do at++;
    while (at < end && !startsCharacter(text.getUint8(at)));
  }
  return at;
}

/** The offset of the last `count` characters, or `start`. */
export function skipCharactersBack(text: DataView, start: number, end: number, count: number): number {
  if (count >= end - start) return start;
  let at = end;
  let left = count;
  for (; left >= 4 && (text.getInt32(at - 4, true) & HIGH_BITS) === 0; left -= 4) at -= 4;
  for (; left > 0 && at > start; left--) {
    do at--;
    while (at > start && !startsCharacter(text.getUint8(at)));
  }
  return at;
}

/** The offset of the first byte that is not in the set, or `end`. */
export function skipMembers(text: DataView, start: number, end: number, set: Uint8Array): number {
  let at = start;
  while (at < end && set[text.getUint8(at)] !== 0) at++;
  return at;
}

export function skipMembersBack(text: DataView, start: number, end: number, set: Uint8Array): number {
  let at = end;
  while (at > start && set[text.getUint8(at - 1)] !== 0) at--;
  return at;
}

export const startsWithBytes = (text: DataView, start: number, end: number, part: DataView, from: number, to: number) =>
  to - from <= end - start && equalTexts(part, from, to, text, start, start + to - from);

export const endsWithBytes = (text: DataView, start: number, end: number, part: DataView, from: number, to: number) =>
  to - from <= end - start && equalTexts(part, from, to, text, end - to + from, end);

/** The offset of the first such byte, or `end`. */
export function findByte(text: DataView, start: number, end: number, byte: number): number {
  const pattern = Math.imul(byte, ONES);
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const hits = zeroBytes(text.getInt32(at, true) ^ pattern);
    if (hits !== 0) return at + firstFlagged(hits);
  }
  while (at < end && text.getUint8(at) !== byte) at++;
  return at;
}

/** The offset of the first occurrence, or -1. Only places where the first and the last byte fit are compared. */
export function indexOfBytes(text: DataView, start: number, end: number, part: DataView, from: number, to: number) {
  const length = to - from;
  if (length === 0) return start;
  const first = part.getUint8(from);
  if (length === 1) {
    const found = findByte(text, start, end, first);
    return found < end ? found : -1;
  }
  const firsts = Math.imul(first, ONES);
  const lasts = Math.imul(part.getUint8(to - 1), ONES);
  const stop = end - length + 1;
  let at = start;
  for (; at + 4 <= stop; at += 4) {
    let hits = zeroBytes((text.getInt32(at, true) ^ firsts) | (text.getInt32(at + length - 1, true) ^ lasts));
    for (; hits !== 0; hits &= hits - 1) {
      const place = at + firstFlagged(hits);
      if (equalWords(part, from, to, text, (place - from) | 0)) return place;
    }
  }
  for (; at < stop; at++)
    if (text.getUint8(at) === first && equalWords(part, from, to, text, (at - from) | 0)) return at;
  return -1;
}

/**
 * Whether ASCII text has a part that is in lower case, in any case. Places are found with the bit that tells the cases
 * apart set in every byte.
 */
export function containsInAnyCase(
  text: DataView,
  start: number,
  end: number,
  part: DataView,
  from: number,
  to: number,
) {
  const length = to - from;
  const firsts = Math.imul(part.getUint8(from), ONES);
  const lasts = Math.imul(part.getUint8(to - 1), ONES);
  const stop = end - length + 1;
  let at = start;
  for (; at + 4 <= stop; at += 4) {
    const differences = (text.getInt32(at, true) ^ firsts) | (text.getInt32(at + length - 1, true) ^ lasts);
    for (let hits = zeroBytes(differences & ~0x20202020); hits !== 0; hits &= hits - 1)
      if (hasInAnyCase(text, at + firstFlagged(hits), part, from, to)) return true;
  }
  for (; at < stop; at++) if (hasInAnyCase(text, at, part, from, to)) return true;
  return false;
}

function hasInAnyCase(text: DataView, at: number, part: DataView, from: number, to: number): boolean {
  for (let i = from; i < to; i++) {
    const byte = text.getUint8(at + i - from);
    if (((byte - 0x41) >>> 0 < 26 ? byte | 0x20 : byte) !== part.getUint8(i)) return false;
  }
  return true;
}

/** The offset of the last occurrence that starts before `before`, or -1. `part` is not empty. */
export function lastIndexOfBytes(
  text: DataView,
  start: number,
  end: number,
  part: DataView,
  from: number,
  to: number,
  before: number,
): number {
  const first = part.getUint8(from);
  for (let at = Math.min(before - 1, end - (to - from)); at >= start; at--)
    if (text.getUint8(at) === first && equalWords(part, from, to, text, (at - from) | 0)) return at;
  return -1;
}
