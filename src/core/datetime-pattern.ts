// Spark's datetime patterns, such as 'yyyy-MM-dd[ HH:mm]': java.time's, less the letters that Spark bans.
// datetime-pattern-format.ts writes with them and datetime-pattern-parse.ts reads.
import { SqlError } from './errors.js';
import { LruMap } from './lru.js';

export type PatternField = Readonly<{ kind: 'field'; letter: string; count: number }>;
export type PatternPart =
  | PatternField
  | Readonly<{ kind: 'text'; text: string }>
  | Readonly<{ kind: 'optional'; parts: readonly PatternPart[] }>;

export const MONTH_NAMES =
  'January February March April May June July August September October November December'.split(' ');
export const DAY_NAMES = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');
export const ERA_NAMES = { short: ['BC', 'AD'], full: ['Before Christ', 'Anno Domini'] };
export const abbreviated = (name: string) => name.slice(0, 3);

/** The greatest number of times that each letter may repeat. */
const MAX_COUNTS: Readonly<Record<string, number>> = {
  G: 4,
  y: 6,
  M: 4,
  L: 4,
  d: 2,
  D: 3,
  E: 4,
  F: 1,
  Q: 4,
  q: 4,
  a: 1,
  h: 2,
  H: 2,
  k: 2,
  K: 2,
  m: 2,
  s: 2,
  S: 9,
  V: 2,
  v: 4,
  z: 4,
  O: 4,
  X: 5,
  x: 5,
  Z: 5,
};
const MAX_OPTIONAL_DEPTH = 100;

function isValidField(letter: string, count: number, purpose: 'format' | 'parse'): boolean {
  if (count > (MAX_COUNTS[letter] ?? 0) || (purpose === 'parse' && 'EFQq'.includes(letter))) return false;
  if (letter === 'O' || letter === 'v') return count === 1 || count === 4;
  return letter !== 'V' || count === 2;
}

/** Spark tells patterns that its versions before 3.0 took from those that none did. */
function invalidPattern(pattern: string, problem: string): SqlError {
  const wasValid = !/[^GyMdkHmsSEDFwWahKzZYuXL\W\d_]|X{4}|'/.test(pattern.replace(/'[^']*'/g, ''));
  return new SqlError(
    wasValid
      ? 'INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION'
      : 'INVALID_DATETIME_PATTERN.WITH_SUGGESTION',
    `The datetime pattern '${pattern}' is not valid: ${problem}.`,
  );
}

export function patternParts(pattern: string, purpose: 'format' | 'parse'): PatternPart[] {
  const sections: PatternPart[][] = [[]];
  for (const [token, letter] of pattern.matchAll(/([a-zA-Z])\1*|'(?:[^']|'')*'|./gs)) {
    const parts = sections.at(-1)!;
    if (letter) {
      if (!isValidField(letter, token.length, purpose))
        throw invalidPattern(pattern, `'${token}' is no field to ${purpose}`);
      parts.push({ kind: 'field', letter, count: token.length });
    } else if (token === '[' && sections.length <= MAX_OPTIONAL_DEPTH) {
      sections.push([]);
      parts.push({ kind: 'optional', parts: sections.at(-1)! });
    } else if (token === ']' && sections.length > 1) sections.pop();
    else if (/^[[\]{}#']$/.test(token)) throw invalidPattern(pattern, `${token} is reserved, or lacks its partner`);
    else parts.push({ kind: 'text', text: token[0] === "'" ? token.slice(1, -1).replaceAll("''", "'") || "'" : token });
  }
  return sections[0];
}

/** With an era in the pattern, `y` counts years within it, and so is never negative. */
export const hasEra = (parts: readonly PatternPart[]): boolean =>
  parts.some((part) => (part.kind === 'optional' ? hasEra(part.parts) : part.kind === 'field' && part.letter === 'G'));

/** How `X`, `x` and `Z` spell an offset. */
export function offsetStyle({ letter, count }: PatternField) {
  const width = letter !== 'Z' ? count : count === 5 ? 5 : 2;
  return {
    separator: width === 3 || width === 5 ? ':' : '',
    needsMinutes: width > 1,
    hasSeconds: width > 3,
    zeroIsZ: letter === 'X' || (letter === 'Z' && count === 5),
  };
}

export const isGmtOffset = ({ letter, count }: PatternField) => letter === 'O' || (letter === 'Z' && count === 4);

const MAX_REMEMBERED_PATTERNS = 200;

/** Compiles each pattern once. */
export function perPattern<T>(compile: (pattern: string) => T): (pattern: string) => T {
  const compiled = new LruMap<string, T>(MAX_REMEMBERED_PATTERNS);
  let last: readonly [string, T] | undefined;
  return (pattern) => {
    if (last?.[0] !== pattern) last = [pattern, compiled.get(pattern) ?? compiled.set(pattern, compile(pattern))];
    return last[1];
  };
}
