// Matching Java's regular expressions, with the fastest of three engines that gives Java's answer. JavaScript's takes
// most. RE2 takes linear time, so it gets what could backtrack for long. Hearth's own backtracker takes the patterns
// that those two would treat otherwise. Cancelling stops a match by stopping its worker.

import { type Context, createContext, runInContext } from 'node:vm';
import { isMainThread } from 'node:worker_threads';
import type { RE2JS } from 're2js';
import { SqlError } from '../../core/errors.js';
import { guardHeap } from '../../core/heap-guard.js';
import { lazyRequire } from '../../core/lazy-require.js';
import { LruMap } from '../../core/lru.js';
import { once } from '../../core/once.js';
import { nodesOf } from '../../core/tree.js';
import { Backtracker } from './java-pattern/backtracker.js';
import { ByteMatcher } from './java-pattern/byte-matcher.js';
import { parsePattern } from './java-pattern/parse.js';
import type { ParsedPattern, PatternNode } from './java-pattern/syntax.js';
import { degreeOf, translate, translatesExactly } from './java-pattern/translate.js';

const re2 = lazyRequire<typeof import('re2js')>('re2js');

export type Match = Readonly<{ start: number; end: number; group(index: number): string | undefined }>;

/** By a pattern's degree: the longest text on which backtracking is sure to end within some ten million steps. */
const CHEAP_LENGTHS = [Number.POSITIVE_INFINITY, 2048, 384, 128];

const ANALYSIS_TIMEOUT_MS = 2000;
/** About what a match takes of the heap. */
const MATCH_BYTES = 256;

class NativeMatch implements Match {
  readonly start: number;
  readonly end: number;

  constructor(private readonly found: RegExpExecArray) {
    this.start = found.index;
    this.end = found.index + found[0].length;
  }

  group(index: number): string | undefined {
    return this.found[index];
  }
}

/** The only text that a pattern matches, if it is just characters one after another. */
function plainTextOf(node: PatternNode): string | undefined {
  if (node.kind === 'Character') {
    const [first, last] = node.set.length === 1 ? node.set[0] : [];
    const isOne = first !== undefined && first === last && (first < 0xd800 || first > 0xdfff);
    return isOne ? String.fromCodePoint(first) : undefined;
  }
  const isSequence = node.kind === 'Sequence' || (node.kind === 'Choice' && node.inputs.length === 1);
  const parts = isSequence ? node.inputs.map(plainTextOf) : [undefined];
  return parts.includes(undefined) ? undefined : parts.join('');
}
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
  readonly groupCount: number;
  readonly names: ReadonlyMap<string, number>;
  readonly plainText: string | undefined;
  readonly #native: RegExp | undefined;

  readonly #isTranslatedExactly: boolean;
  readonly #maxCheapLength: number;
  /** They match the texts on which RE2 would get an anchor wrong. */
  readonly #linearPitfalls: readonly RegExp[];
  #linear: RE2JS | null | undefined;
  #backtracker: Backtracker | undefined;

  constructor(private readonly parsed: ParsedPattern) {
    const { root } = parsed;
    this.groupCount = parsed.groupCount;
    this.names = parsed.names;
    this.plainText = plainTextOf(root);

    const native = translate(root, 'native');
    this.#native = native === undefined ? undefined : new RegExp(native, 'gu');
    this.#isTranslatedExactly = translatesExactly(root);
    this.#maxCheapLength = CHEAP_LENGTHS[Math.ceil(degreeOf(root))] ?? -1;
    this.#linearPitfalls = nodesOf(root).flatMap((node) => (node.kind === 'Anchor' && node.differsOn) || []);
  }

  /** Undefined for a pattern that only the engines on strings can match. */
  readonly onBytes = once(() => ByteMatcher.of(this.parsed, this.#maxCheapLength));

  #linearFor(text: string): RE2JS | null {
    if (text.length <= this.#maxCheapLength || this.#linear === null) return null;
    if (this.#linearPitfalls.some((pitfall) => pitfall.test(text))) return null;
    if (this.#linear) return this.#linear;
    const source = translate(this.parsed.root, 'linear');
    try {
      this.#linear = source === undefined ? null : re2().RE2JS.compile(source);
    } catch (error) {
      // It refuses nested counts that multiply to over 1000.
      if (!(error instanceof re2().RE2JSException)) throw error;
      this.#linear = null;
    }
    return this.#linear;
  }

  #mayRunLong(text: string): boolean {
    return isMainThread && text.length > this.#maxCheapLength;
  }

  #exec(native: RegExp, text: string, from: number): RegExpExecArray | null {
    for (let at = from; ; ) {
      native.lastIndex = at;
      const found = this.#mayRunLong(text) ? withTimeout(() => native.exec(text)) : native.exec(text);
      // V8 also tries the place between the two halves of a character, where an anchor may hold.
      if (!found || found.index === 0 || (text.codePointAt(found.index - 1) ?? 0) <= 0xffff) return found;
      at = found.index + 1;
    }
  }

  #backtrack(text: string, from: number, previousEnd: number): Match | undefined {
    const backtracker = (this.#backtracker ??= new Backtracker(this.parsed));
    const find = () => backtracker.find(text, from, previousEnd);
    const bounds = this.#mayRunLong(text) ? withTimeout(find) : find();
    if (!bounds) return undefined;
    const group = (index: number) =>
      bounds[index * 2] < 0 ? undefined : text.slice(bounds[index * 2], bounds[index * 2 + 1]);
    return { start: bounds[0], end: bounds[1], group };
  }

  test(text: string): boolean {
    const linear = this.#linearFor(text);
    if (linear) return linear.test(text);

    return Boolean(this.#native ? this.#exec(this.#native, text, 0) : this.#backtrack(text, 0, 0));
  }

  /** `previousEnd` is the place that `\G` stands for. */
  find(text: string, from = 0, previousEnd = from): Match | undefined {
    if (!this.#native || !this.#isTranslatedExactly) return this.#backtrack(text, from, previousEnd);
    const matcher = this.#linearFor(text)?.matcher(text);
    if (matcher) {
      if (!matcher.find(from)) return undefined;
      return { start: matcher.start(), end: matcher.end(), group: (index) => matcher.group(index) ?? undefined };
    }
    const found = this.#exec(this.#native, text, from);
    return found ? new NativeMatch(found) : undefined;
  }

  /** The match after this one. */
  next(text: string, { start, end }: Match): Match | undefined {
    const from = end > start ? end : end + (text.codePointAt(end)! > 0xffff ? 2 : 1);
    return from <= text.length ? this.find(text, from, end) : undefined;
  }

  count(text: string): number {
    let count = 0;
    for (let match = this.find(text); match; match = this.next(text, match)) count++;
    return count;
  }

  findAll(text: string): Match[] {
    const matches: Match[] = [];
    for (let match = this.find(text); match; match = this.next(text, match)) {
      guardHeap(MATCH_BYTES);
      matches.push(match);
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
    return new Pattern(parsePattern(source));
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
