// Finds where JSON values end in their bytes, without parsing them.
import type { JsonDialect } from '../../core/json-reader.js';
import { bufferOf } from '../../core/value-text.js';
import { LF } from '../text/source.js';

export const COMMA = 0x2c;
export const OPEN_BRACKET = 0x5b;
export const CLOSE_BRACKET = 0x5d;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;
export const SLASH = 0x2f;
const QUOTE = 0x22;
const APOSTROPHE = 0x27;
const STAR = 0x2a;
const BACKSLASH = 0x5c;

/** If a string or a comment starts at `start`, where it ends, which is the end of the bytes if it goes on. Else `start`. */
export function endOfText(bytes: Uint8Array, start: number, dialect: JsonDialect): number {
  const first = bytes[start];
  if (first === QUOTE || (first === APOSTROPHE && dialect.singleQuotes)) {
    for (let at = start + 1; at < bytes.length; at++) {
      if (bytes[at] === BACKSLASH) at++;
      else if (bytes[at] === first) return at + 1;
    }
    return bytes.length;
  }
  if (first !== SLASH || !dialect.comments) return start;
  const second = bytes[start + 1];
  if (second !== SLASH && second !== STAR) return start + 1 === bytes.length ? bytes.length : start;
  const closing = second === SLASH ? '\n' : '*/';
  const end = bufferOf(bytes).indexOf(closing, start + 2);
  return end < 0 ? bytes.length : end + closing.length;
}

/** Whether `endOfText` has anything to say of a byte. */
export const mayStartText = (byte: number) => byte === QUOTE || byte === APOSTROPHE || byte === SLASH;

/** Undefined if the value may go on past the bytes. */
export function endOfValue(bytes: Uint8Array, start: number, dialect: JsonDialect): number | undefined {
  let depth = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (mayStartText(byte)) at = Math.max(at, endOfText(bytes, at, dialect) - 1);
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      if (--depth <= 0) return depth < 0 && at > start ? at : at + 1;
    } else if (depth === 0 && (byte === COMMA || byte === LF)) return at;
  }
  return undefined;
}
