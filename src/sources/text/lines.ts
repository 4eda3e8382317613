// Cutting text into lines. Without a separator, LF, CR and CRLF each end one.
import { bufferOf } from '../../core/value-text.js';
import type { Window } from './source.js';
import { CR, LF } from './source.js';

export const USUAL_LINE_BYTES = 80;

/** Where the last whole line ends. A CR in the last place may be half of a CRLF, so it ends no line yet. */
export function endOfLines(bytes: Uint8Array, separator?: string): number {
  const buffer = bufferOf(bytes);
  if (separator === undefined) return Math.max(buffer.lastIndexOf(LF), buffer.subarray(0, -1).lastIndexOf(CR)) + 1;
  // A separator such as `||` can overlap itself, so it is looked for from the start.
  const length = Buffer.byteLength(separator);
  let end = 0;
  for (let at = buffer.indexOf(separator); at >= 0; at = buffer.indexOf(separator, end)) end = at + length;
  return end;
}

export function linesIn({ bytes, isLast }: Window, separator?: string) {
  const byteCount = isLast ? bytes.length : endOfLines(bytes, separator);
  const texts = bufferOf(bytes)
    .toString('utf8', 0, byteCount)
    .split(separator ?? /\r\n|\r|\n/);
  if (texts.at(-1) === '') texts.pop();
  return { texts, byteCount };
}
