// Patterns in paths: `*`, `?`, `[a-z]` and `{a,b}` within a name, and `**` for any number of folders.

import { SqlError } from '../core/errors.js';
import { joinPath, splitPath } from './paths.js';

const SPECIAL = /[*?[{]/;

export const isGlob = (path: string) => SPECIAL.test(path);

const quoted = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function sourceOf(pattern: string): string {
  return pattern.replace(/\*+|\?|\[([!^]?)([^\]]+)\]|\{([^{}]*)\}|./gs, (token, negation, range, choices) => {
    if (range !== undefined) return `[${negation ? '^' : ''}${range.replaceAll('\\', '\\\\')}]`;
    if (choices !== undefined) return `(?:${choices.split(',').map(sourceOf).join('|')})`;
    return token[0] === '*' ? '.*' : token === '?' ? '.' : quoted(token);
  });
}

export function namePattern(pattern: string): RegExp {
  try {
    return new RegExp(`^${sourceOf(pattern)}$`, 's');
  } catch {
    throw new SqlError('INVALID_ARGUMENT', `'${pattern}' is not a valid pattern for names.`);
  }
}

export class Glob {
  /** The folder above the first name that has a pattern. */
  readonly base: string;
  /** What every matching name in `base` starts with. */
  readonly namePrefix: string;
  /** Undefined stands for `**`. */
  readonly #parts: readonly (RegExp | undefined)[];

  constructor(path: string) {
    const { root, names } = splitPath(path);
    const first = names.findIndex(isGlob);
    const patterns = first < 0 ? [] : names.slice(first);
    this.base = joinPath(root, names.slice(0, names.length - patterns.length));
    this.namePrefix = patterns[0]?.split(SPECIAL)[0] ?? '';
    this.#parts = patterns.map((name) => (name === '**' ? undefined : namePattern(name)));
  }

  /**
   * How many of the names, which lead from `base` to a file, the pattern spans. All that lies in a matching folder
   * matches, so it may be fewer than all. Undefined if the file does not match.
   */
  matchedCount(names: readonly string[], partIndex = 0, count = 0): number | undefined {
    if (partIndex === this.#parts.length) return count;
    if (count === names.length) return undefined;
    const part = this.#parts[partIndex];
    if (part) return part.test(names[count]) ? this.matchedCount(names, partIndex + 1, count + 1) : undefined;
    const isLastPart = partIndex === this.#parts.length - 1;
    if (isLastPart) return names.length;
    return this.matchedCount(names, partIndex, count + 1) ?? this.matchedCount(names, partIndex + 1, count);
  }

  /** Whether a file or folder may match, or may hold a match. */
  mayLeadToMatch(names: readonly string[]): boolean {
    for (const [i, part] of this.#parts.slice(0, names.length).entries()) {
      if (!part) return true;
      if (!part.test(names[i])) return false;
    }
    return true;
  }
}
