// Spark counts code points, where JavaScript counts UTF-16 units.
import { constants } from 'node:buffer';
import { SqlError } from '../../core/errors.js';

/** Something to index and slice by code point: the string itself when that is safe. */
export const charactersOf = (text: string): string | string[] => (/[\ud800-\udfff]/.test(text) ? [...text] : text);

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
