// Compiles the usual regular expressions to loops over UTF-8 bytes, so that no text is decoded. It backtracks in Java's
// order: each part of the pattern is code that holds the code of all that follows it, and falls through on a mismatch.
// Only single characters may repeat freely. Patterns with more are left to the other engines.

import { bit } from '../../../columnar/loops.js';
import type { Code } from '../../../core/code.js';
import { compile, integer, js } from '../../../core/code.js';
import { MAX_INT } from '../../../core/values.js';
import { byteSetOf } from '../bytes.js';
import { TEXT_END, TEXT_START } from './anchors.js';
import type { CharacterSet } from './character-set.js';
import { includes } from './character-set.js';
import type { Anchor, ParsedPattern, PatternNode, Repeat } from './syntax.js';
import { lengthsOf } from './syntax.js';
import { translatesExactly } from './translate.js';

const NO_MATCH = -1;
/** The text is for the other engines. */
export const UNDECIDED = -2;

/** Alternatives each get a copy of what follows them, so the code can grow quickly. */
const MAX_WRITTEN_NODES = 300;
const MAX_UNROLLED_ROUNDS = 4;

/** In a set's table: the byte starts a character beyond ASCII, which must be looked up. */
const LOOK_UP = 2;

/** Gives the end of the first match from `from` on, and writes the bounds of its groups. */
type Search = (text: DataView, start: number, end: number, from: number, bounds: Int32Array, parts: Parts) => number;
type Parts = Readonly<{
  tables: Uint8Array;
  sets: readonly CharacterSet[];
  counts: Int32Array;
  helpers: typeof HELPERS;
}>;

/** The length of the character at a place if the set has it, and otherwise 0. */
function lengthOfMember(text: DataView, at: number, end: number, set: CharacterSet): number {
  const lead = text.getUint8(at);
  const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (at + length > end) return 0;
  let point = lead & (0x7f >> length);
  for (let i = 1; i < length; i++) point = (point << 6) | (text.getUint8(at + i) & 0x3f);
  return includes(set, point) ? length : 0;
}

const WORD_BYTES = byteSetOf('0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ');

/** 1 or 0, or UNDECIDED beside a character beyond ASCII. */
function isWordBoundary(text: DataView, start: number, end: number, at: number): number {
  const before = at > start ? text.getUint8(at - 1) : 0;
  const after = at < end ? text.getUint8(at) : 0;
  return (before | after) >= 0x80 ? UNDECIDED : WORD_BYTES[before] ^ WORD_BYTES[after];
}

/** 1 or 0, or UNDECIDED before what may be a last line break. */
function isLastLineEnd(text: DataView, _start: number, end: number, at: number): number {
  if (at === end) return 1;
  const byte = text.getUint8(at);
  return end - at <= 3 && (byte === 0x0a || byte === 0x0d || byte === 0xc2 || byte === 0xe2) ? UNDECIDED : 0;
}

const HELPERS = { lengthOfMember, isWordBoundary, isLastLineEnd };

/** The code of the rest of the pattern, from a place on. */
type Rest = (at: Code) => Code;

const continuesCharacter = (at: Code) => js`${at} < end && (text.getUint8(${at}) & 0xc0) === 0x80`;

class SearchWriter {
  readonly sets: CharacterSet[] = [];
  readonly counts: number[] = [];
  isPossible = true;
  #nodeCount = 0;

  #giveUp(): Code {
    this.isPossible = false;
    return js``;
  }

  #count(count: number): Code {
    return js`counts[${integer(this.counts.push(Math.min(count, MAX_INT)) - 1)}]`;
  }

  /** Statements that move `at` past a character of the set, or else run `otherwise`. */
  #step(set: CharacterSet, at: Code, otherwise: Code): Code {
    const index = this.sets.includes(set) ? this.sets.indexOf(set) : this.sets.push(set) - 1;
    const entry = js`tables[${integer(index * 256)} + text.getUint8(${at})]`;
    if (!set.some(([, last]) => last >= 0x80)) return js`if (${at} < end && ${entry} !== 0) ${at}++; else ${otherwise}`;
    return js`{
      let length = ${at} < end ? ${entry} : 0;
      if (length === 1) ${at}++;
      else if (length !== 0 && (length = helpers.lengthOfMember(text, ${at}, end, sets[${integer(index)}])) !== 0) ${at} += length;
      else ${otherwise}
    }`;
  }

  write(node: PatternNode, from: Code, rest: Rest): Code {
    if (++this.#nodeCount > MAX_WRITTEN_NODES || !this.isPossible) return this.#giveUp();
    const at = js`at${integer(this.#nodeCount)}`;
    const fail = js`break ${at}Block;`;
    const block = (body: Code) => js`${at}Block: { let ${at} = ${from}; ${body} }`;
    switch (node.kind) {
      case 'Character':
        return block(js`${this.#step(node.set, at, fail)} ${rest(at)}`);
      case 'Sequence':
        return this.#inTurn(node.inputs, from, rest);
      case 'Choice':
        return js`${node.inputs.map((input) => this.write(input, from, rest))}`;
      case 'Group':
        return this.write(node.inputs[0], from, (to) => this.#captured(node.number, from, to, rest));
      case 'Anchor':
        return this.#anchor(node, from, rest);
      case 'Repeat': {
        const [body] = node.inputs;
        return body.kind === 'Character'
          ? block(this.#run(node, body.set, at, fail, rest))
          : this.#rounds(node, from, rest);
      }
      default:
        return this.#giveUp();
    }
  }

  #inTurn(nodes: readonly PatternNode[], from: Code, rest: Rest, first = 0): Code {
    return first === nodes.length
      ? rest(from)
      : this.write(nodes[first], from, (at) => this.#inTurn(nodes, at, rest, first + 1));
  }

  #captured(number: number, from: Code, to: Code, rest: Rest): Code {
    const start = js`bounds[${integer(number * 2)}]`;
    const end = js`bounds[${integer(number * 2 + 1)}]`;
    return js`{
      const oldStart = ${start}, oldEnd = ${end};
      ${start} = ${from}; ${end} = ${to};
      ${rest(to)}
      ${start} = oldStart; ${end} = oldEnd;
    }`;
  }

  #anchor(anchor: Anchor, at: Code, rest: Rest): Code {
    if (anchor === TEXT_START || anchor === TEXT_END)
      return js`if (${at} === ${anchor === TEXT_START ? js`start` : js`end`}) { ${rest(at)} }`;
    if (anchor.linear === undefined) return this.#giveUp();
    const test = anchor.linear === '$' ? js`isLastLineEnd` : js`isWordBoundary`;
    return js`{
      const holds = helpers.${test}(text, start, end, ${at});
      if (holds < 0) return holds;
      if (holds === ${anchor.linear === '\\B' ? js`0` : js`1`}) { ${rest(at)} }
    }`;
  }

  /** A run of characters of one set. */
  #run({ min, max, isLazy }: Repeat, set: CharacterSet, at: Code, fail: Code, rest: Rest): Code {
    const required =
      min === 0 ? js`` : js`for (let left = ${this.#count(min)}; left > 0; left--) ${this.#step(set, at, fail)}`;
    const spare = js`${at}Spare`;
    const hasSpare = Number.isFinite(max) ? js`${spare}-- > 0` : js`true`;
    const start = js`${required} let ${spare} = ${this.#count(max - min)};`;
    if (isLazy)
      return js`${start} for (;;) { ${rest(at)} if (!(${hasSpare})) break; ${this.#step(set, at, js`break;`)} }`;
    return js`${start}
      const ${at}Least = ${at};
      while (${hasSpare}) ${this.#step(set, at, js`break;`)}
      for (; ${at} >= ${at}Least; ${at}--) if (!(${continuesCharacter(at)})) { ${rest(at)} }`;
  }

  /** A longer part that is optional, or repeats a few times. */
  #rounds(repeat: Repeat, from: Code, rest: Rest): Code {
    const { min, max, isLazy, inputs } = repeat;
    if (max > MAX_UNROLLED_ROUNDS) return this.#giveUp();
    if (max === 0) return rest(from);
    const fewer = { ...repeat, min: Math.max(min - 1, 0), max: max - 1 };
    const again = this.write(inputs[0], from, (at) => this.#rounds(fewer, at, rest));
    if (min > 0) return again;
    return isLazy ? js`${rest(from)} ${again}` : js`${again} ${rest(from)}`;
  }
}

const startsAtTextStart = (node: PatternNode): boolean =>
  node === TEXT_START || (node.kind === 'Sequence' && node.inputs.length > 0 && startsAtTextStart(node.inputs[0]));

export class ByteMatcher {
  /** Where each group of the last match starts and ends. Both are -1 for a group that took no part. */
  readonly bounds: Int32Array;

  private constructor(
    private readonly search: Search,
    private readonly parts: Parts,
    groupCount: number,
    private readonly maxLength: number,
  ) {
    this.bounds = new Int32Array(groupCount * 2 + 2);
  }

  /** On text that is longer than `maxLength`, backtracking might run for long. */
  static of({ root, groupCount }: ParsedPattern, maxLength: number): ByteMatcher | undefined {
    if (maxLength < 0 || !translatesExactly(root)) return undefined;
    const writer = new SearchWriter();
    const body = writer.write(root, js`first`, (at) => js`{ bounds[0] = first; return bounds[1] = ${at}; }`);
    if (!writer.isPossible) return undefined;
    const { sets, counts } = writer;
    const tables = new Uint8Array(sets.length * 256).map((_, i) =>
      (i & 255) < 0x80
        ? bit(includes(sets[i >> 8], i & 255))
        : LOOK_UP * bit((i & 255) >= 0xc0 && sets[i >> 8].some(([, last]) => last >= 0x80)),
    );
    const search =
      compile<Search>(js`function searchBytes(text, start, end, from, bounds, { tables, sets, counts, helpers }) {
      for (let first = from; first <= ${startsAtTextStart(root) ? js`start` : js`end`}; first++) {
        ${lengthsOf(root).min === 0 ? js`if (${continuesCharacter(js`first`)}) continue;` : js``}
        ${body}
      }
      return ${integer(NO_MATCH)};
    }`);
    return new ByteMatcher(
      search,
      { tables, sets, counts: Int32Array.from(counts), helpers: HELPERS },
      groupCount,
      maxLength,
    );
  }

  /** The end of the first match that starts at `from` or later, or NO_MATCH or UNDECIDED. */
  find(text: DataView, start: number, end: number, from: number): number {
    if (end - start > this.maxLength) return UNDECIDED;
    const { bounds } = this;
    for (let i = 2; i < bounds.length; i++) bounds[i] = -1;
    return this.search(text, start, end, from, bounds, this.parts);
  }

  /** Like `find`, for the match after the last one. */
  next(text: DataView, start: number, end: number): number {
    const { bounds } = this;
    return this.find(text, start, end, bounds[1] + bit(bounds[1] === bounds[0]));
  }
}
