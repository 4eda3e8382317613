// JSON as Spark reads it, with NaN, Infinity and single quotes. Numbers keep their text, and so all their digits.

export class JsonNumber {
  constructor(readonly text: string) {}
}
export type Json = null | boolean | string | JsonNumber | Json[] | Map<string, Json>;

export class JsonSyntaxError extends Error {
  constructor(
    message: string,
    readonly position: number,
  ) {
    super(message);
  }
}

const MAX_DEPTH = 200;
const NUMBER = /-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|Infinity)|NaN/y;
const WORDS = [
  ['null', null],
  ['true', true],
  ['false', false],
] as const;
const ESCAPES = new Map([...'"\'\\/bfnrt'].map((letter, i) => [letter, '"\'\\/\b\f\n\r\t'[i]]));
const BACKSLASH = 92;

class Parser {
  #at = 0;

  constructor(private readonly text: string) {}

  document(): Json {
    const value = this.#value(0);
    if (this.#peek() !== undefined) throw this.#expected('the end of the record');
    return value;
  }

  #expected(what: string): JsonSyntaxError {
    const found = this.#at < this.text.length ? `'${this.text[this.#at]}'` : 'the end';
    return new JsonSyntaxError(`expected ${what}, but found ${found}`, this.#at);
  }

  #peek(): string | undefined {
    while (this.#at < this.text.length && this.text.charCodeAt(this.#at) <= 32) this.#at++;
    return this.#at < this.text.length ? this.text[this.#at] : undefined;
  }

  #accept(character: string): boolean {
    if (this.#peek() !== character) return false;
    this.#at++;
    return true;
  }

  #value(depth: number): Json {
    if (depth > MAX_DEPTH) throw new JsonSyntaxError(`values are nested more than ${MAX_DEPTH} deep`, this.#at);
    if (this.#accept('{')) return this.#object(depth + 1);
    if (this.#accept('[')) return this.#array(depth + 1);
    if (this.#peek() === '"' || this.#peek() === "'") return this.#string();
    const start = this.#at;
    NUMBER.lastIndex = start;
    if (NUMBER.test(this.text)) {
      this.#at = NUMBER.lastIndex;
      return new JsonNumber(this.text.slice(start, this.#at));
    }
    const word = WORDS.find(([spelling]) => this.text.startsWith(spelling, start));
    if (!word) throw this.#expected('a value');
    this.#at += word[0].length;
    return word[1];
  }

  #object(depth: number): Json {
    const members = new Map<string, Json>();
    while (!this.#accept('}')) {
      if (this.#peek() !== '"' && this.#peek() !== "'") throw this.#expected('a name in quotes');
      const name = this.#string();
      if (!this.#accept(':')) throw this.#expected("':'");
      members.set(name, this.#value(depth));
      if (!this.#accept(',') && this.#peek() !== '}') throw this.#expected("',' or '}'");
    }
    return members;
  }

  #array(depth: number): Json {
    const elements: Json[] = [];
    while (!this.#accept(']')) {
      elements.push(this.#value(depth));
      if (!this.#accept(',') && this.#peek() !== ']') throw this.#expected("',' or ']'");
    }
    return elements;
  }

  #string(): string {
    const { text } = this;
    const quote = text.charCodeAt(this.#at++);
    let result = '';
    for (let start = this.#at; this.#at < text.length; ) {
      const code = text.charCodeAt(this.#at++);
      if (code !== quote && code !== BACKSLASH) continue;
      result += text.slice(start, this.#at - 1);
      if (code === quote) return result;
      result += this.#escape();
      start = this.#at;
    }
    throw this.#expected('a closing quote');
  }

  #escape(): string {
    const hex = /^u([\da-fA-F]{4})/.exec(this.text.slice(this.#at, this.#at + 5));
    const character = hex ? String.fromCharCode(Number.parseInt(hex[1], 16)) : ESCAPES.get(this.text[this.#at]);
    if (character === undefined) throw this.#expected('an escape');
    this.#at += hex ? 5 : 1;
    return character;
  }
}

export const parseJson = (text: string): Json => new Parser(text).document();

export function printJson(json: Json): string {
  if (json instanceof JsonNumber) return json.text;
  if (json instanceof Map)
    return `{${[...json].map(([name, value]) => `${JSON.stringify(name)}:${printJson(value)}`)}}`;
  return Array.isArray(json) ? `[${json.map(printJson)}]` : JSON.stringify(json);
}
