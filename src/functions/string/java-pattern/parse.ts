// Reads the syntax of java.util.regex. It throws a SyntaxError for what Java refuses, and for what is not supported.

import { LINE_BREAKS, lastLineEnd, lineEnd, lineStart, TEXT_END, TEXT_START, wordBoundary } from './anchors.js';
import {
  type CharacterSet,
  complement,
  EVERY_CHARACTER,
  intersection,
  listed,
  MAX_CODE_POINT,
  union,
} from './character-set.js';
import { type CaseMode, characterInAnyCase, rangeInAnyCase } from './letter-case.js';
import { propertyNamed, shorthandSet, VERTICAL_SPACE } from './named-sets.js';
import type { ParsedPattern, PatternNode } from './syntax.js';

const CONTROLS: Readonly<Record<string, number>> = { t: 9, n: 10, f: 12, r: 13, a: 7, e: 27 };
const MAX_COUNT = 2 ** 31 - 1;

const oneOf = (set: CharacterSet): PatternNode => ({ kind: 'Character', inputs: [], set });
const sequence = (inputs: readonly PatternNode[]): PatternNode =>
  inputs.length === 1 ? inputs[0] : { kind: 'Sequence', inputs };
const atomic = (node: PatternNode): PatternNode => ({ kind: 'Atomic', inputs: [node] });

/** `\R`. */
const LINE_BREAK: PatternNode = {
  kind: 'Choice',
  inputs: [sequence([oneOf(listed('\r')), oneOf(listed('\n'))]), oneOf(VERTICAL_SPACE)],
};

/** Spells the text between `\Q` and `\E` as escapes. */
function withoutQuotes(pattern: string): string {
  const escaped = (character: string) => `\\x{${character.codePointAt(0)!.toString(16)}}`;
  return pattern.replace(/\\Q(.*?)(?:\\E|$)|\\./gs, (found, quoted?: string) =>
    quoted === undefined ? found : [...quoted].map(escaped).join(''),
  );
}

class Parser {
  #position = 0;
  #flags = new Set<string>();
  #groupCount = 0;
  readonly #names = new Map<string, number>();

  constructor(private readonly pattern: string) {}

  parse(): ParsedPattern {
    const root = this.#choice();
    if (this.#position < this.pattern.length) throw new SyntaxError('a closing parenthesis has no opening one');
    return { root, groupCount: this.#groupCount, names: this.#names };
  }

  get #caseMode(): CaseMode {
    if (!this.#flags.has('i')) return 'exact';
    return this.#flags.has('u') ? 'unicode' : 'ascii';
  }

  /** What comes next, after the white space and comments that the flag `x` allows. */
  #rest(): string {
    const skipped = this.#flags.has('x') ? /^(?:[ \t-\r]|#.*)+/.exec(this.pattern.slice(this.#position)) : null;
    this.#position += skipped?.[0].length ?? 0;
    return this.pattern.slice(this.#position);
  }

  /** `expected` must start with `^`. */
  #take(expected: RegExp): RegExpExecArray | null {
    const match = expected.exec(this.#rest());
    this.#position += match?.[0].length ?? 0;
    return match;
  }

  #choice(): PatternNode {
    const branches: PatternNode[] = [];
    do {
      const parts: PatternNode[] = [];
      while (/^[^|)]/.test(this.#rest())) {
        const flags = this.#take(/^\(\?([\w-]*)\)/);
        if (flags) this.#setFlags(flags[1]);
        else parts.push(this.#quantified(this.#atom()));
      }
      branches.push(sequence(parts));
    } while (this.#take(/^\|/));
    return branches.length === 1 ? branches[0] : { kind: 'Choice', inputs: branches };
  }

  #setFlags(text: string): void {
    if (!/^[idmsuxU]*(-[idmsuxU]*)?$/.test(text)) throw new SyntaxError(`the flags (?${text}) are not supported`);
    const [on, off = ''] = text.replaceAll('U', 'Uu').split('-');
    for (const flag of on) this.#flags.add(flag);
    for (const flag of off) this.#flags.delete(flag);
  }

  #counts(): { min: number; max: number } | undefined {
    const symbol = this.#take(/^[*+?]/)?.[0];
    if (symbol) return { min: symbol === '+' ? 1 : 0, max: symbol === '?' ? 1 : Number.POSITIVE_INFINITY };
    if (!this.#take(/^\{/)) return undefined;
    const min = Number(this.#take(/^\d+/)?.[0]);
    const max = this.#take(/^,/) ? Number(this.#take(/^\d+/)?.[0] ?? MAX_COUNT) : min;
    if (!this.#take(/^\}/) || !(min <= max && max <= MAX_COUNT))
      throw new SyntaxError('a count in braces is malformed');
    return { min, max: max === MAX_COUNT ? Number.POSITIVE_INFINITY : max };
  }

  #quantified(atom: PatternNode): PatternNode {
    const counts = this.#counts();
    if (!counts) return atom;
    const mode = this.#take(/^[?+]/)?.[0];
    // Java does not go back into one round of these to match it another way.
    const body = mode === '+' || atom === LINE_BREAK ? atomic(atom) : atom;
    const repeat: PatternNode = { kind: 'Repeat', inputs: [body], ...counts, isLazy: mode === '?' };
    return mode === '+' ? atomic(repeat) : repeat;
  }

  #atom(): PatternNode {
    if (this.#take(/^\(/)) return this.#group();
    if (this.#take(/^\[/)) return oneOf(this.#characterClass());
    if (this.#take(/^[*+?]/)) throw new SyntaxError('a quantifier follows nothing');
    // Java lets a count repeat nothing, so the second one in `a{2}{3}` has no effect.
    if (this.#rest().startsWith('{')) return sequence([]);
    if (this.#take(/^\./))
      return oneOf(
        this.#flags.has('s') ? EVERY_CHARACTER : complement(listed(this.#flags.has('d') ? '\n' : LINE_BREAKS)),
      );
    const unsupported = this.#take(/^\\(?:X|N|b\{g\})/);
    if (unsupported) throw new SyntaxError(`${unsupported[0]} is not supported`);
    if (this.#take(/^\\R/)) return LINE_BREAK;
    return (
      this.#anchor() ??
      this.#reference() ??
      oneOf(this.#namedSet() ?? characterInAnyCase(this.#character(), this.#caseMode))
    );
  }

  #anchor(): PatternNode | undefined {
    const isUnix = this.#flags.has('d');
    switch (this.#take(/^(?:[$^]|\\[AGZzbB])/)?.[0]) {
      case '^':
        return this.#flags.has('m') ? lineStart(isUnix) : TEXT_START;
      case '$':
        return this.#flags.has('m') ? lineEnd(isUnix) : lastLineEnd(isUnix);
      case '\\A':
        return TEXT_START;
      case '\\Z':
        return lastLineEnd(isUnix);
      case '\\z':
        return TEXT_END;
      case '\\G':
        return { kind: 'PreviousEnd', inputs: [] };
      case '\\b':
        return wordBoundary(false, this.#flags.has('U'));
      case '\\B':
        return wordBoundary(true, this.#flags.has('U'));
      default:
        return undefined;
    }
  }

  #reference(): PatternNode | undefined {
    const [written, digit, name] = this.#take(/^\\(?:([1-9])|k<(\w+)>)/) ?? [];
    if (!written) return undefined;
    let number = digit ? Number(digit) : this.#names.get(name);
    if (number === undefined) throw new SyntaxError(`there is no group ${name}`);
    // Further digits belong to the number as long as there is such a group.
    while (digit && /^\d/.test(this.#rest()) && number * 10 + Number(this.#rest()[0]) <= this.#groupCount)
      number = number * 10 + Number(this.#take(/^\d/)![0]);
    return { kind: 'Reference', inputs: [], number, caseMode: this.#caseMode };
  }

  /** Flags that are set inside a group end with it. */
  #body(flags = ''): PatternNode {
    const outer = new Set(this.#flags);
    this.#setFlags(flags);
    const body = this.#choice();
    if (!this.#take(/^\)/)) throw new SyntaxError('a group is not closed');
    this.#flags = outer;
    return body;
  }

  #group(): PatternNode {
    const plain = this.#take(/^\?([\w-]*):/);
    if (plain) return { kind: 'Sequence', inputs: [this.#body(plain[1])] };
    if (this.#take(/^\?>/)) return atomic(this.#body());
    const look = this.#take(/^\?(<?)([=!])/);
    if (look) return { kind: 'Look', inputs: [this.#body()], isBehind: look[1] === '<', isNegated: look[2] === '!' };
    const number = ++this.#groupCount;
    const name = this.#take(/^\?<([a-zA-Z][a-zA-Z\d]*)>/)?.[1];
    if (name && this.#names.has(name)) throw new SyntaxError(`two groups are called ${name}`);
    if (name) this.#names.set(name, number);
    return { kind: 'Group', inputs: [this.#body()], number };
  }

  /** What follows a `[`. A `^` there negates the whole class, intersections included. */
  #characterClass(): CharacterSet {
    const isNegated = this.pattern[this.#position] === '^';
    if (isNegated) this.#position++;
    const operands: CharacterSet[][] = [[]];
    // A `]` that comes first is a member.
    do {
      if (this.#take(/^&&/)) operands.push([]);
      else operands.at(-1)!.push(this.#classMember());
    } while (!this.#take(/^\]/));
    const sets = operands.filter((members) => members.length > 0).map((members) => union(...members));
    if (sets.length === 0) throw new SyntaxError('a class has no members');
    const set = sets.reduce(intersection);
    return isNegated ? complement(set) : set;
  }

  #classMember(): CharacterSet {
    if (this.#take(/^\[/)) return this.#characterClass();
    const set = this.#namedSet();
    if (set) return set;
    const first = this.#character();
    if (!this.#take(/^-(?![[\]])/)) return characterInAnyCase(first, this.#caseMode);
    const last = this.#character();
    if (last < first) throw new SyntaxError('a range ends before its start');
    return rangeInAnyCase([first, last], this.#caseMode);
  }

  #namedSet(): CharacterSet | undefined {
    const match = this.#take(/^\\(?:([dwshv])|(p)(?:\{([^}]*)\}|(\w)))/i);
    if (!match) return undefined;
    const letter = match[1] ?? match[2];
    const name = match[3] ?? match[4];
    const flags = { ignoresCase: this.#flags.has('i'), isUnicode: this.#flags.has('U') };
    const set = match[1] ? shorthandSet(letter.toLowerCase(), flags) : propertyNamed(name, flags);
    if (!set) throw new SyntaxError(`there is no property ${name}`);
    return letter === letter.toUpperCase() ? complement(set) : set;
  }

  #character(): number {
    const pair = this.#take(/^\\u([dD][89abAB][\da-fA-F]{2})\\u([dD][c-fC-F][\da-fA-F]{2})/);
    if (pair) return String.fromCharCode(Number.parseInt(pair[1], 16), Number.parseInt(pair[2], 16)).codePointAt(0)!;
    const hex = this.#take(/^\\(?:x\{([\da-fA-F]+)\}|x([\da-fA-F]{2})|u([\da-fA-F]{4}))/);
    if (hex) {
      const point = Number.parseInt(hex[1] ?? hex[2] ?? hex[3], 16);
      if (point > MAX_CODE_POINT) throw new SyntaxError(`there is no character ${hex[0]}`);
      return point;
    }
    const match = this.#take(/^(?:\\0([0-3]?[0-7]{1,2})|\\c(.)|\\([tnfrae])|\\([^a-zA-Z\d])|([^\\]))/su);
    if (!match) throw new SyntaxError('an escape or a class is malformed');
    const [, octal, control, named, escaped, plain] = match;
    if (octal) return Number.parseInt(octal, 8);
    if (control) return control.codePointAt(0)! ^ 64;
    return named ? CONTROLS[named] : (escaped ?? plain).codePointAt(0)!;
  }
}

export const parsePattern = (pattern: string): ParsedPattern => new Parser(withoutQuotes(pattern)).parse();
