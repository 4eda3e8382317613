// Translates Java's regular expressions for JavaScript's engine and for RE2. Flags are resolved here, since Node 20
// has no inline ones. It throws SyntaxError for what Java refuses, or leaves that to the engine.

export type Translation = Readonly<{
  /** For the `v` flag. */
  native: string;
  /** Set when `native` needs the `i` flag too, which is the only way to make a reference to a group ignore case. */
  ignoresCase: boolean;
  /** Absent when the pattern needs backtracking. */
  linear: string | undefined;
  /** `linear` is then wrong for text with letters beyond ASCII. */
  hasWordBoundary: boolean;
  /** Has a `$`, for which `linear` is wrong on text that ends in a line break. */
  hasLooseEnd: boolean;
  /** The engines' number of each of Java's groups, 0 included. */
  groups: readonly number[];
  names: ReadonlyMap<string, number>;
  /** On text of length n, backtracking tries about n to this power ways at each place. Infinite if there is no bound. */
  degree: number;
}>;

/** A group's opening or a reference to it. Negative ids are helpers that make a group atomic. */
type Piece =
  string | Readonly<{ opens: number }> | Readonly<{ refers: number }> | Readonly<{ native: string; linear: string }>;

const code = (point: number) => `\\u{${point.toString(16)}}`;
const BREAK = '\\n\\r\\u{85}\\u{2028}\\u{2029}';
const WORD = '[\\p{L}\\p{Nd}\\p{Mn}_]';
const PUNCTUATION = '\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e';
const SETS: Readonly<Record<string, string>> = {
  d: '0-9',
  w: 'a-zA-Z0-9_',
  s: '\\x20\\t-\\r',
  h: '\\x20\\t\\xa0\\u{1680}\\u{180e}\\u{2000}-\\u{200a}\\u{202f}\\u{205f}\\u{3000}',
  v: `\\x0b\\f${BREAK}`,
};
const UNICODE_SETS: Readonly<Record<string, string>> = {
  d: '\\p{Nd}',
  w: '\\p{L}\\p{M}\\p{Nd}\\p{Pc}',
  s: `${SETS.h}${SETS.v}`,
};
const PROPERTIES = new Map(
  Object.entries({
    Lower: 'a-z',
    Upper: 'A-Z',
    ASCII: '\\x00-\\x7f',
    Alpha: 'a-zA-Z',
    Digit: '0-9',
    Alnum: 'a-zA-Z0-9',
    Punct: PUNCTUATION,
    Graph: '\\x21-\\x7e',
    Print: '\\x20-\\x7e',
    Blank: '\\x20\\t',
    Cntrl: '\\x00-\\x1f\\x7f',
    XDigit: '0-9a-fA-F',
    Space: SETS.s,
    javaLowerCase: '\\p{Ll}',
    javaUpperCase: '\\p{Lu}',
    javaWhitespace: `${SETS.s}\\x1c-\\x1f`,
    IsLetter: '\\p{L}',
    IsDigit: '\\p{Nd}',
    IsPunctuation: '\\p{P}',
  }),
);
const CONTROLS: Readonly<Record<string, number>> = { t: 9, n: 10, f: 12, r: 13, a: 7, e: 27 };

/** An alternative or a `?` only doubles the ways to match. */
const BRANCHES_PER_QUANTIFIER = 4;
const MAX_LINEAR_COUNT = 1000;

const groupsIn = (pieces: readonly Piece[]) =>
  pieces.flatMap((piece) => (typeof piece === 'object' && 'opens' in piece ? [piece.opens] : []));

class Translator {
  #at = 0;
  #flags = new Set<string>();
  #helperCount = 0;
  #quantifierCount = 0;
  #branchCount = 0;
  #groupCount = 0;
  #backtracks = false;
  #hasWordBoundary = false;
  #hasLooseEnd = false;
  #ignoresCase = false;
  /** The groups so far that a match may pass by. */
  readonly #optionalGroups = new Set<number>();
  readonly #names = new Map<string, number>();
  readonly #pattern: string;

  constructor(pattern: string) {
    this.#pattern = pattern.replace(/\\Q(.*?)(?:\\E|$)|\\./gs, (found, quoted?: string) =>
      quoted === undefined
        ? found
        : [...quoted].map((character) => `\\x{${character.codePointAt(0)!.toString(16)}}`).join(''),
    );
  }

  translate(): Translation {
    const pieces = this.#sequence();
    if (this.#at < this.#pattern.length) throw new SyntaxError('a closing parenthesis has no opening one');
    const opened = [0, ...groupsIn(pieces)];
    const text = (engine: 'native' | 'linear') =>
      pieces
        .map((piece) => {
          if (typeof piece === 'string') return piece;
          if ('refers' in piece)
            return opened.includes(piece.refers) ? `(?:\\${opened.indexOf(piece.refers)})` : '(?!)';
          return 'opens' in piece ? '(' : piece[engine];
        })
        .join('');
    return {
      native: text('native'),
      ignoresCase: this.#ignoresCase,
      linear: this.#backtracks ? undefined : text('linear').replaceAll('\\u{', '\\x{'),
      groups: Array.from({ length: this.#groupCount + 1 }, (_, group) => opened.indexOf(group)),
      names: this.#names,
      hasWordBoundary: this.#hasWordBoundary,
      hasLooseEnd: this.#hasLooseEnd,
      degree: Math.ceil(this.#quantifierCount + this.#branchCount / BRANCHES_PER_QUANTIFIER),
    };
  }

  /** `expected` is anchored. */
  #take(expected: RegExp): RegExpExecArray | null {
    const match = expected.exec(this.#pattern.slice(this.#at));
    this.#at += match?.[0].length ?? 0;
    return match;
  }

  #skipComments(): void {
    if (this.#flags.has('x')) this.#take(/^(?:\s|#.*)+/);
  }

  #backtracking(text: string): string {
    this.#backtracks = true;
    return text;
  }

  #branching(text: string): string {
    this.#branchCount++;
    return text;
  }

  #atomic(pieces: readonly Piece[]): Piece[] {
    const id = -++this.#helperCount;
    return [this.#backtracking('(?:(?='), { opens: id }, ...pieces, '))', { refers: id }, ')'];
  }

  #markOptional(pieces: readonly Piece[]): void {
    for (const group of groupsIn(pieces)) this.#optionalGroups.add(group);
  }

  #reference(group: number): Piece[] {
    this.#backtracks = true;
    this.#ignoresCase ||= this.#flags.has('i');
    if (this.#ignoresCase && (!/^\(\?\w*i\w*\)/.test(this.#pattern) || /\(\?\w*-\w*i/.test(this.#pattern)))
      throw new SyntaxError('a reference to a group can ignore case only if the whole pattern does');
    if (!this.#optionalGroups.has(group)) return [{ refers: group }];
    // In Java a group that took no part matches nothing, but in JavaScript it matches even at the end of the text.
    return ['(?=[\\s\\S]*$(?!', { refers: group }, '))', { refers: group }];
  }

  #sequence(): Piece[] {
    const pieces: Piece[] = [];
    for (this.#skipComments(); this.#at < this.#pattern.length && this.#pattern[this.#at] !== ')'; this.#skipComments())
      pieces.push(...(this.#take(/^\|/) ? [this.#branching('|')] : this.#quantified()));
    if (pieces.includes('|')) this.#markOptional(pieces);
    return pieces;
  }

  #quantified(): Piece[] {
    const choicesBefore = this.#quantifierCount + this.#branchCount;
    const atom = this.#atom();
    this.#skipComments();
    const match = this.#take(/^([*+?]|\{(\d+)(?:,(\d*))?\})([?+]?)/);
    if (!match) return atom;
    const [, count, min = 0, max = 0, mode] = match;
    const repeatsChoice = this.#quantifierCount + this.#branchCount > choicesBefore;
    if (count === '?') this.#branchCount++;
    else this.#quantifierCount += repeatsChoice ? Number.POSITIVE_INFINITY : 1;
    this.#backtracks ||= Math.max(Number(min), Number(max)) > MAX_LINEAR_COUNT;
    if (/^(?:[?*]|\{0+[,}])/.test(count)) this.#markOptional(atom);
    const repeated = ['(?:', ...atom, `)${count}`];
    return mode === '+' ? this.#atomic(repeated) : [...repeated, mode];
  }

  #atom(): Piece[] {
    if (this.#take(/^\(/)) return this.#group();
    if (this.#take(/^\[/)) return [this.#characterClass()];
    if (this.#take(/^[*+?{]/)) throw new SyntaxError('a quantifier follows nothing, or is malformed');
    const isUnix = this.#flags.has('d');
    const breaks = isUnix ? '\\n' : BREAK;
    if (this.#take(/^\./)) return [this.#flags.has('s') ? '[\\s\\S]' : `[^${breaks}]`];
    const anchor = this.#take(/^(?:[$^]|\\[AGZzbBR])/)?.[0];
    if (anchor) return [this.#anchor(anchor, breaks)];
    const reference = this.#take(this.#groupCount > 9 ? /^\\(?:([1-9]\d?)|k<(\w+)>)/ : /^\\(?:([1-9])|k<(\w+)>)/);
    if (reference) {
      const group = reference[1] ? Number(reference[1]) : this.#names.get(reference[2]);
      if (group === undefined) throw new SyntaxError(`there is no group ${reference[2]}`);
      return this.#reference(group);
    }
    const set = this.#namedSet();
    if (set) return [`[${set.isNegated ? '^' : ''}${set.members}]`];
    const point = this.#character();
    return [this.#flags.has('i') ? `[${this.#range(point, point)}]` : code(point)];
  }

  #anchor(anchor: string, breaks: string): Piece {
    const notInsideBreak = '(?!(?<=\\r)\\n)';
    if (anchor === '\\b' || anchor === '\\B') {
      this.#hasWordBoundary = true;
      return {
        native: `(?${anchor === '\\b' ? ':' : '!'}(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`,
        linear: anchor,
      };
    }
    if (anchor === '\\R') return `(?:\\r\\n|[${SETS.v}])`;
    if (anchor === '\\G') throw new SyntaxError('\\G is not supported');
    if (anchor === '^' && this.#flags.has('m')) return this.#backtracking(`(?<![^${breaks}])${notInsideBreak}(?!$)`);
    if (anchor === '$' && this.#flags.has('m')) return this.#backtracking(`(?![^${breaks}])${notInsideBreak}`);
    if (anchor === '^' || anchor === '\\A') return '^';
    if (anchor === '\\z') return '$';
    this.#hasLooseEnd = true;
    return { native: `(?=(?:\\r\\n|[${breaks}])?$)${notInsideBreak}`, linear: '$' };
  }

  #group(): Piece[] {
    const outer = new Set(this.#flags);
    const flags = this.#take(/^\?([idmsuxU]*)(?:-([idmsuxU]*))?([:)])/);
    for (const flag of flags?.[1] ?? '') this.#flags.add(flag);
    for (const flag of flags?.[2] ?? '') this.#flags.delete(flag);
    if (flags?.[3] === ')') return [];
    const special = flags ? '?:' : this.#take(/^\?(?:<?[=!]|>)/)?.[0];
    const name = special ? undefined : this.#take(/^\?<([a-zA-Z][a-zA-Z\d]*)>/)?.[1];
    const opening = special ? `(${special}` : { opens: ++this.#groupCount };
    if (name) this.#names.set(name, this.#groupCount);
    this.#backtracks ||= special !== undefined && special !== '?:';
    const inner = this.#sequence();
    if (!this.#take(/^\)/)) throw new SyntaxError('a group is not closed');
    this.#flags = outer;
    return special === '?>' ? this.#atomic(inner) : [opening, ...inner, ')'];
  }

  #characterClass(): string {
    const negation = this.#take(/^\^/) ? '^' : '';
    const operands = [''];
    for (let isFirst = true; isFirst || !this.#take(/^\]/); isFirst = false) {
      if (this.#take(/^&&/)) operands.push(this.#backtracking(''));
      else operands[operands.length - 1] += this.#classMember();
      this.#skipComments();
    }
    const parts = operands.filter(Boolean);
    return `[${negation}${parts.length > 1 ? parts.map((part) => `[${part}]`).join('&&') : parts.join('')}]`;
  }

  #classMember(): string {
    if (this.#take(/^\[/)) return this.#backtracking(this.#characterClass());
    const set = this.#namedSet();
    if (set) return set.isNegated ? this.#backtracking(`[^${set.members}]`) : set.members;
    const first = this.#character();
    return this.#range(first, this.#take(/^-(?![[\]])/) ? this.#character() : first);
  }

  #range(first: number, last: number): string {
    let members = `${code(first)}-${code(last)}`;
    if (!this.#flags.has('i')) return members;
    const end = Math.min(last, this.#flags.has('u') || this.#flags.has('U') ? 0xffff : 0x7f);
    for (let point = first; point <= end; point++) {
      const character = String.fromCharCode(point);
      for (const other of [character.toLowerCase(), character.toUpperCase()])
        if (other.length === 1 && other !== character) members += code(other.charCodeAt(0));
    }
    return members;
  }

  #namedSet(): { members: string; isNegated: boolean } | undefined {
    const match = this.#take(/^\\(?:([dwshv])|(p)(?:\{([\w=]+)\}|(\w)))/i);
    if (!match) return undefined;
    const written = match[1] ?? match[2];
    const letter = written.toLowerCase();
    const members =
      (this.#flags.has('U') ? UNICODE_SETS[letter] : undefined) ?? SETS[letter] ?? this.#property(match[3] ?? match[4]);
    return { members, isNegated: written !== letter };
  }

  #property(name: string): string {
    const known = PROPERTIES.get(name);
    if (known) return this.#flags.has('i') && /^(Lower|Upper)$/.test(name) ? 'a-zA-Z' : known;
    const bare = name.replace(/^Is|^\w+=/, '');
    if (/^(In[A-Z]|bl(oc)?k=)/.test(name))
      throw new SyntaxError('Unicode blocks are not supported, but scripts such as IsGreek are');
    if (bare.length <= 2) return `\\p{${bare}}`;
    const isBinary = /^(Alphabetic|Ideographic|Lowercase|Uppercase|White_Space|Hex_Digit|Assigned|Emoji\w*)$/.test(
      bare,
    );
    return this.#backtracking(`\\p{${isBinary ? '' : 'Script='}${bare}}`);
  }

  #character(): number {
    const hex = this.#take(/^\\(?:x\{([\da-fA-F]+)\}|x([\da-fA-F]{2})|u([\da-fA-F]{4}))/);
    if (hex) {
      const point = Number.parseInt(hex[1] ?? hex[2] ?? hex[3], 16);
      const low = point >> 10 === 0x36 ? this.#take(/^\\u(d[c-f][\da-f]{2})/i) : null;
      return low ? String.fromCharCode(point, Number.parseInt(low[1], 16)).codePointAt(0)! : point;
    }
    const match = this.#take(/^(?:\\0([0-3]?[0-7]{1,2})|\\c(.)|\\([tnfrae])|\\([^a-zA-Z\d])|([^\\]))/su);
    if (!match) throw new SyntaxError('an escape or a class is malformed');
    const [, octal, control, named, escaped, plain] = match;
    if (octal) return Number.parseInt(octal, 8);
    return control ? control.charCodeAt(0) ^ 64 : named ? CONTROLS[named] : (escaped ?? plain).codePointAt(0)!;
  }
}

export const translatePattern = (pattern: string) => new Translator(pattern).translate();
