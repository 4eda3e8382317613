// Java's `^`, `$` and `\b`, none of which means quite the same in other engines.

import type { Anchor } from './syntax.js';

const anchor = (fields: Omit<Anchor, 'kind' | 'inputs'>): Anchor => ({ kind: 'Anchor', inputs: [], ...fields });

export const TEXT_START = anchor({ native: '^', linear: '^' });
export const TEXT_END = anchor({ native: '$', linear: '$' });

/** What ends a line, unless the flag `d` leaves only `\n`. */
export const LINE_BREAKS = '\n\r\x85\u2028\u2029';
const NOT_INSIDE_CRLF = '(?!(?<=\\r)\\n)';
const FINAL_BREAK = new RegExp(`[${LINE_BREAKS}]$`);

/** No line starts at the end of the text. */
export const lineStart = (isUnix: boolean) =>
  anchor({ native: isUnix ? '(?<![^\\n])(?!$)' : `(?<![^${LINE_BREAKS}])${NOT_INSIDE_CRLF}(?!$)` });

export const lineEnd = (isUnix: boolean) =>
  anchor({ native: isUnix ? '(?![^\\n])' : `(?![^${LINE_BREAKS}])${NOT_INSIDE_CRLF}` });

/** The end of the text, or the place before a line break that ends it. */
export const lastLineEnd = (isUnix: boolean) =>
  anchor({
    native: isUnix ? '(?=\\n?$)' : `(?=(?:\\r\\n|[${LINE_BREAKS}])?$)${NOT_INSIDE_CRLF}`,
    linear: '$',
    differsOn: FINAL_BREAK,
  });

const UNICODE_WORD = '[\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}]';
const BASE = '[\\p{L}\\p{Nd}]';
const NOT_ASCII = /[\x80-\uffff]/;

/** Even without `(?U)`, Java 17 takes the letters and digits of any script for a word, with the accents on them. */
export function wordBoundary(isNegated: boolean, isUnicode: boolean): Anchor {
  const before = isUnicode ? UNICODE_WORD : `_|${BASE}\\p{Mn}*`;
  const after = isUnicode ? UNICODE_WORD : `_|${BASE}|\\p{Mn}(?<=${BASE}\\p{Mn}+)`;
  const boundary = `(?<=${before})(?!${after})|(?<!${before})(?=${after})`;
  return anchor({
    native: isNegated ? `(?!${boundary})` : `(?:${boundary})`,
    linear: isNegated ? '\\B' : '\\b',
    differsOn: NOT_ASCII,
  });
}
