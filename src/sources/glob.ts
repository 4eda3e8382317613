// Patterns in paths: `*`, `?`, `[a-z]` and `{a,b}` within a name, and `**` for any number of folders.
import { SqlError } from '../core/errors.js';

export const isGlob = (path: string) => /[*?[{]/.test(path);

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
  /** Undefined stands for `**`. */
  readonly #parts: readonly (RegExp | undefined)[];

  constructor(path: string) {
    const names = path.split('/');
    const first = names.findIndex(isGlob);
    this.base = names.slice(0, first).join('/') || '/';
    this.#parts = names.slice(first).map((name) => (name === '**' ? undefined : namePattern(name)));
  }

  /** All that lies in a matching folder matches. With `orBelow`, so does a folder that may hold a match. */
  matches(names: readonly string[], orBelow: boolean, first = 0): boolean {
    if (first === this.#parts.length) return true;
    if (names.length === 0) return orBelow;
    const part = this.#parts[first];
    if (part) return part.test(names[0]) && this.matches(names.slice(1), orBelow, first + 1);
    return this.matches(names, orBelow, first + 1) || this.matches(names.slice(1), orBelow, first);
  }
}
