// Matching Java's regular expressions. RE2 takes linear time, so it gets whatever could backtrack for long. Patterns that
// it cannot run stay on JavaScript's engine, where cancelling stops the worker.
import { type Context, createContext, runInContext } from 'node:vm';
import { isMainThread } from 'node:worker_threads';
import type { RE2JS } from 're2js';
import { SqlError } from '../../core/errors.js';
import { lazyRequire } from '../../core/lazy-require.js';
import { LruMap } from '../../core/lru.js';
import { type Translation, translatePattern } from './java-pattern.js';

const re2 = lazyRequire<typeof import('re2js')>('re2js');

export type Match = Readonly<{ start: number; end: number; group(index: number): string | undefined }>;

/** By a pattern's degree: the longest text on which backtracking is sure to end within some ten million steps. */
const CHEAP_LENGTHS = [Number.POSITIVE_INFINITY, 2048, 384, 128];
const FINAL_BREAK = /[\n\r\x85\u2028\u2029]/;

const ANALYSIS_TIMEOUT_MS = 2000;
let timedContext: Context | undefined;

/** Constants in VALUES and the like are evaluated on the caller's thread, where only a timeout can stop a match. */
function withTimeout<T>(match: () => T): T {
  timedContext ??= createContext();
  try {
    return runInContext('match()', Object.assign(timedContext, { match }), { timeout: ANALYSIS_TIMEOUT_MS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new SqlError('LIMIT_EXCEEDED.PATTERN', 'A regular expression in a constant backtracks for too long.');
  }
}

export class Pattern {
  readonly #native: RegExp;
  #linear: RE2JS | null | undefined;

  constructor(readonly translation: Translation) {
    this.#native = new RegExp(translation.native, translation.ignoresCase ? 'giv' : 'gv');
  }

  get groupCount(): number {
    return this.translation.groups.length - 1;
  }

  #isCheap(text: string): boolean {
    return text.length <= (CHEAP_LENGTHS[this.translation.degree] ?? -1);
  }

  #linearFor(text: string): RE2JS | null {
    const { linear, hasLooseEnd, hasWordBoundary } = this.translation;
    if (linear === undefined || this.#isCheap(text)) return null;
    if ((hasLooseEnd && FINAL_BREAK.test(text.slice(-1))) || (hasWordBoundary && /[\x80-\uffff]/.test(text)))
      return null;
    if (this.#linear !== undefined) return this.#linear;
    try {
      this.#linear = re2().RE2JS.compile(linear);
    } catch (error) {
      // It refuses nested counts that multiply to over 1000.
      if (!(error instanceof re2().RE2JSException)) throw error;
      this.#linear = null;
    }
    return this.#linear;
  }

  #exec(text: string, from: number): RegExpExecArray | null {
    this.#native.lastIndex = from;
    return isMainThread && !this.#isCheap(text) ? withTimeout(() => this.#native.exec(text)) : this.#native.exec(text);
  }

  test(text: string): boolean {
    return this.#linearFor(text)?.test(text) ?? this.#exec(text, 0) !== null;
  }

  find(text: string, from = 0): Match | undefined {
    const matcher = this.#linearFor(text)?.matcher(text);
    if (matcher) {
      if (!matcher.find(from)) return undefined;
      return { start: matcher.start(), end: matcher.end(), group: (index) => matcher.group(index) ?? undefined };
    }
    const found = this.#exec(text, from);
    if (!found) return undefined;
    const { groups } = this.translation;
    return { start: found.index, end: found.index + found[0].length, group: (index) => found[groups[index]] };
  }

  findAll(text: string, from = 0): Match[] {
    const matches: Match[] = [];
    for (let at = from; at <= text.length; ) {
      const match = this.find(text, at);
      if (!match) break;
      matches.push(match);
      at = match.end > match.start ? match.end : match.end + (text.codePointAt(match.end)! > 0xffff ? 2 : 1);
    }
    return matches;
  }

  /** Java's split, which keeps empty parts at the end and gives none for an empty match at the start. */
  split(text: string, limit: number): string[] {
    const cuts = this.findAll(text)
      .filter(({ end }) => end > 0)
      .slice(0, limit > 0 ? limit - 1 : undefined);
    return [...cuts, undefined].map((cut, i) => text.slice(i === 0 ? 0 : cuts[i - 1].end, cut?.start));
  }
}

const MAX_PATTERNS = 256;
const patterns = new LruMap<string, Pattern>(MAX_PATTERNS);

function compiled(source: string): Pattern {
  try {
    return new Pattern(translatePattern(source));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const reason = error.message.split(': ').at(-1);
    throw new SqlError('INVALID_PARAMETER_VALUE.PATTERN', `'${source}' is no regular expression: ${reason}.`);
  }
}

let last: { source: string; pattern: Pattern } | undefined;

export function patternOf(source: string): Pattern {
  if (last?.source !== source)
    last = { source, pattern: patterns.get(source) ?? patterns.set(source, compiled(source)) };
  return last.pattern;
}
