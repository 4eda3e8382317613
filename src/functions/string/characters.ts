// Spark counts code points, where JavaScript counts UTF-16 units and vectors count bytes.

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
