// JSON as Spark reads it: with single quotes and NaN, keys in their order and repeated, and numbers as written.

export class JsonNumber {
  constructor(readonly text: string) {}

  get isWhole(): boolean {
    return /^-?\d+$/.test(this.text);
  }

  get value(): number {
    return Number(this.text.replace('INF', 'Infinity'));
  }
}

export class JsonObject {
  constructor(readonly entries: readonly (readonly [key: string, value: Json])[]) {}
}

export type Json = null | boolean | string | JsonNumber | JsonObject | Json[];

export type JsonDialect = Readonly<{
  singleQuotes: boolean;
  nonNumericNumbers: boolean;
  controlCharacters?: boolean;
  comments?: boolean;
  unquotedNames?: boolean;
  leadingZeros?: boolean;
  anyEscape?: boolean;
  trailingCommas?: boolean;
}>;

export const MAX_JSON_DEPTH = 1000;
/** Strings that are added up stay linked pieces, each of some 32 bytes, until they are joined. */
const MAX_STRING_PIECES = 4096;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w.])/y;
const NON_NUMERIC = /(?:NaN|[+-]?Infinity|[+-]INF)\b/y;
const WORD = /(?:true|false|null)\b/y;
const NAME = /[\p{L}\d_$@#*+-]+/uy;
const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//y;
const HEX = /[\da-fA-F]{4}/y;
const ESCAPES = new Map(
  Object.entries({ b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', '"': '"', '/': '/', '\\': '\\' }),
);

/** Its methods give undefined for malformed text, since bad records are too common to throw for. */
export class JsonReader {
  #at = 0;
  /** Why the text is malformed, once a method has found it so. */
  problem?: Readonly<{ reason: string; position: number }>;

  constructor(
    private readonly text: string,
    private readonly dialect: JsonDialect,
  ) {}

  /** A value with nothing after it. */
  document(): Json | undefined {
    const value = this.value(0);
    return this.#peek() === undefined ? value : this.#expected('the end of the record');
  }

  #fail(reason: string): undefined {
    this.problem ??= { reason, position: this.#at };
  }

  #expected(what: string): undefined {
    return this.#fail(
      `expected ${what}, but found ${this.#at < this.text.length ? `'${this.text[this.#at]}'` : 'the end'}`,
    );
  }

  #take(expected: RegExp): string | undefined {
    expected.lastIndex = this.#at;
    if (!expected.test(this.text)) return undefined;
    const found = this.text.slice(this.#at, expected.lastIndex);
    this.#at = expected.lastIndex;
    return found;
  }

  #peek(): string {
    for (;;) {
      const next = this.text[this.#at];
      if (next === ' ' || next === '\n' || next === '\t' || next === '\r') this.#at++;
      else if (next !== '/' || !this.dialect.comments || !this.#take(COMMENT)) return next;
    }
  }

  #accept(character: string): boolean {
    const isThere = this.#peek() === character;
    if (isThere) this.#at++;
    return isThere;
  }

  #startsString(): boolean {
    const next = this.#peek();
    return next === '"' || (next === "'" && this.dialect.singleQuotes);
  }

  value(depth: number): Json | undefined {
    if (depth > MAX_JSON_DEPTH) return this.#fail(`values are nested more than ${MAX_JSON_DEPTH} deep`);
    if (this.#startsString()) return this.#string();
    if (this.#accept('[')) return this.#list(']', () => this.value(depth + 1));
    if (this.#accept('{')) {
      const entries = this.#list('}', () => this.#entry(depth + 1));
      return entries && new JsonObject(entries);
    }
    const number = this.#take(NUMBER);
    if (number) {
      if (!/^-?0\d/.test(number)) return new JsonNumber(number);
      return this.dialect.leadingZeros
        ? new JsonNumber(number.replace(/^(-?)0+(?=\d)/, '$1'))
        : this.#fail('a number starts with a zero');
    }
    const word = this.#take(WORD);
    if (word) return word === 'null' ? null : word === 'true';
    const special = this.dialect.nonNumericNumbers ? this.#take(NON_NUMERIC) : undefined;
    return special === undefined ? this.#expected('a value') : new JsonNumber(special);
  }

  #list<T>(closing: string, read: () => T | undefined): T[] | undefined {
    const items: T[] = [];
    if (this.#accept(closing)) return items;
    do {
      const item = read();
      if (item === undefined) return undefined;
      items.push(item);
    } while (this.#accept(',') && !(this.dialect.trailingCommas && this.#peek() === closing));
    return this.#accept(closing) ? items : this.#expected(`',' or '${closing}'`);
  }

  #entry(depth: number): [string, Json] | undefined {
    const key = this.#startsString() ? this.#string() : this.dialect.unquotedNames ? this.#take(NAME) : undefined;
    if (key === undefined) return this.#expected('a name in quotes');
    const value = this.#accept(':') ? this.value(depth) : this.#expected("':'");
    return value === undefined ? undefined : [key, value];
  }

  #string(): string | undefined {
    const { text } = this;
    const quote = text[this.#at++];
    let result = '';
    let pieces: string[] | undefined;
    for (let start = this.#at; this.#at < text.length; ) {
      const character = text[this.#at++];
      if (character === quote) return result + (pieces?.join('') ?? '') + text.slice(start, this.#at - 1);
      if (character < ' ' && !this.dialect.controlCharacters) return this.#fail('a string holds a control character');
      if (character !== '\\') continue;
      pieces ??= [];
      pieces.push(text.slice(start, this.#at - 1));
      const escaped = this.#escaped();
      if (escaped === undefined) return this.#fail('a backslash starts no escape');
      if (pieces.push(escaped) >= MAX_STRING_PIECES) result += pieces.splice(0).join('');
      start = this.#at;
    }
    return this.#expected('a closing quote');
  }

  #escaped(): string | undefined {
    const letter = this.text[this.#at++];
    if (letter === 'u') {
      const digits = this.#take(HEX);
      return digits && String.fromCharCode(Number.parseInt(digits, 16));
    }
    return (
      ESCAPES.get(letter) ??
      (this.dialect.anyEscape || (letter === "'" && this.dialect.singleQuotes) ? letter : undefined)
    );
  }
}
