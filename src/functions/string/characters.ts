// Spark counts code points, where JavaScript counts UTF-16 units and vectors count bytes.
import { constants } from 'node:buffer';
import { SqlError } from '../../core/errors.js';

/** Something to index and slice by code point: the string itself when that is safe. */
export const charactersOf = (text: string): string | string[] => (/[\ud800-\udfff]/.test(text) ? [...text] : text);

const startsCharacter = (byte: number) => (byte & 0xc0) !== 0x80;

export function countCharacters(bytes: Uint8Array, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at++) if (startsCharacter(bytes[at])) count++;
  return count;
}

/** The offset after `count` characters, or `end`. */
export function skipCharacters(bytes: Uint8Array, start: number, end: number, count: number): number {
  let at = start;
  for (let skipped = 0; skipped < count && at < end; skipped++) {
    do at++;
    while (at < end && !startsCharacter(bytes[at]));
  }
  return at;
}

/** The offset of the last `count` characters, or `start`. */
export function skipCharactersBack(bytes: Uint8Array, start: number, end: number, count: number): number {
  let at = end;
  for (let skipped = 0; skipped < count && at > start; skipped++) {
    do at--;
    while (at > start && !startsCharacter(bytes[at]));
  }
  return at;
}

export const characterCount = (text: string) => charactersOf(text).length;

/** Where the character at `index` starts in UTF-16 units, or the string's length. */
export function unitOffset(text: string, index: number): number {
  const characters = charactersOf(text);
  return typeof characters === 'string' ? Math.min(index, text.length) : characters.slice(0, index).join('').length;
}

export function checkedTextLength(length: number): number {
  if (length <= constants.MAX_STRING_LENGTH) return length;
  throw new SqlError('LIMIT_EXCEEDED.STRING', `A string of ${length} characters is too long.`);
}
