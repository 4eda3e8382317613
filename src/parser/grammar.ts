// A thin layer over chevrotain's parser, so that the grammar can span files and be written in phrases.
//
// A phrase is token names separated by spaces, such as 'ORDER BY' or '<word> ('; `A|B` is either keyword. Chevrotain
// looks one token ahead, and phrases gate each decision further, since most keywords may also be names.
//
// Chevrotain first records each rule by running it with dummy results. So a rule must branch only through `when`,
// `choose` and `repeat`, and must compute with what it parsed only inside `build`. No alternative may be empty.
import {
  EmbeddedActionsParser,
  EOF,
  type ILookaheadStrategy,
  type IToken,
  LLkLookaheadStrategy,
  type ParserMethod,
  type TokenType,
} from 'chevrotain';
import { type Span, SqlError } from '../core/errors.js';
import { spanOfToken, tokenize, VOCABULARY, Word } from './tokens.js';

const MAX_NESTING = 1000;

type Body = (...args: never[]) => unknown;
/** One token of a phrase. `accepted` has its `types`, and with a word all the keywords. */
type Place = Readonly<{ types: readonly TokenType[]; accepted: ReadonlySet<TokenType> }>;
type Pattern = readonly Place[];

const typesByName = new Map([...VOCABULARY.map((type) => [type.name, type] as const), ['<end>', EOF]]);
const patterns = new Map<string, Pattern>();

const WORDS = VOCABULARY.filter((type) => type.CATEGORIES?.[0] === Word);

function placeOf(names: readonly string[]): Place {
  const types = names.map((name) => {
    const type = typesByName.get(name);
    if (!type) throw new Error(`${name} is missing from the keywords`);
    return type;
  });
  return { types, accepted: new Set(types.includes(Word) ? [...types, ...WORDS] : types) };
}

function patternOf(phrase: string): Pattern {
  let pattern = patterns.get(phrase);
  if (!pattern) {
    pattern = phrase.split(' ').map((place) => placeOf(typesByName.has(place) ? [place] : place.split('|')));
    patterns.set(phrase, pattern);
  }
  return pattern;
}

function builtOnFirstUse<A extends unknown[], R>(make: () => (...args: A) => R): (...args: A) => R {
  let made: ((...args: A) => R) | undefined;
  return function (this: unknown, ...args) {
    return (made ??= make()).apply(this, args);
  };
}

/** A statement meets few of the grammar's decisions, and preparing them all took a quarter of the start-up time. */
class LazyLookahead extends LLkLookaheadStrategy {
  override buildLookaheadForAlternation(options: Parameters<ILookaheadStrategy['buildLookaheadForAlternation']>[0]) {
    return builtOnFirstUse(() => super.buildLookaheadForAlternation(options));
  }

  override buildLookaheadForOptional(options: Parameters<ILookaheadStrategy['buildLookaheadForOptional']>[0]) {
    return builtOnFirstUse(() => super.buildLookaheadForOptional(options));
  }
}

const bodies = new Map<string, Body>();

class Grammar extends EmbeddedActionsParser {
  readonly rules = new Map<string, ParserMethod<never[], unknown>>();
  /** The numbers of each one's decisions. */
  readonly #activeRules: Map<string, number>[] = [];
  sql = '';
  positionalParameters = 0;

  constructor() {
    super(VOCABULARY, {
      maxLookahead: 1,
      lookaheadStrategy: new LazyLookahead({ maxLookahead: 1 }),
      skipValidations: true,
    });
    for (const [name, body] of bodies) {
      const decisions = new Map<string, number>();
      const inRule = (...args: never[]) => {
        this.#enter(decisions);
        try {
          return body(...args);
        } finally {
          this.#activeRules.pop();
        }
      };
      this.rules.set(name, this.RULE(name, inRule));
    }
  }

  analyze(): void {
    this.performSelfAnalysis();
  }

  #enter(decisions: Map<string, number>): void {
    if (this.#activeRules.length > MAX_NESTING)
      throw new SqlError('LIMIT_EXCEEDED.NESTING', 'The statement is nested too deeply.', spanOfToken(this.LA(1)));
    this.#activeRules.push(decisions);
  }

  /** Chevrotain wants a number for each decision in a rule; here they are told apart by a label. */
  #indexOf(label: string): number {
    const indexes = this.#activeRules.at(-1)!;
    if (this.RECORDING_PHASE && !indexes.has(label)) indexes.set(label, indexes.size);
    const index = indexes.get(label);
    if (index === undefined) throw new Error(`The decision '${label}' was not recorded`);
    return index;
  }

  peek = this.LA.bind(this);
  take = (type: TokenType) => this.consume(0, type);
  descend = (name: string, args: never[]) => this.subrule(0, this.rules.get(name)!, { ARGS: args });
  act = <T>(action: () => T) => this.ACTION(action);
  optional = <T>(label: string, body: () => T) => this.option(this.#indexOf(label), body);
  repeated = (label: string, GATE: () => boolean, DEF: () => unknown) => this.many(this.#indexOf(label), { GATE, DEF });
  oneOf = <T>(label: string, alternatives: { GATE?: () => boolean; ALT: () => T }[]): T =>
    this.or(this.#indexOf(label), alternatives);
}

let grammar: Grammar;

export function rule<A extends unknown[], T>(
  name: string,
  body: (...args: A) => T,
): ((...args: A) => T) & { ruleName: string } {
  bodies.set(name, body as unknown as Body);
  return Object.assign((...args: A) => grammar.descend(name, args as unknown as never[]) as T, { ruleName: name });
}

/** The next token is at distance 1, and the one just read at 0. */
export const peek = (distance = 1): IToken => grammar.peek(distance);
export const build = <T>(action: () => T): T => grammar.act(action);

/** Whether the phrase comes next, or from the token at `distance` on. */
export function at(phrase: string, distance = 1): boolean {
  const pattern = patternOf(phrase);
  for (let i = 0; i < pattern.length; i++) {
    if (!pattern[i].accepted.has(grammar.peek(distance + i).tokenType)) return false;
  }
  return true;
}

function takeOneOf({ types }: Place): IToken {
  if (types.length === 1) return grammar.take(types[0]);
  if (!grammar.RECORDING_PHASE && types.includes(peek().tokenType)) return grammar.take(peek().tokenType);
  return grammar.oneOf(
    `${types.map(({ name }) => name)}`,
    types.map((type) => ({ ALT: () => grammar.take(type) })),
  );
}

/** Reads a phrase and gives its last token. */
export function expect(phrase: string): IToken {
  patternOf(phrase).forEach(takeOneOf);
  return peek(0);
}

/** Gives a function that reads one of these tokens, whose names may hold a bar. */
export function anyOf(names: readonly string[]): () => IToken {
  const place = placeOf(names);
  return () => takeOneOf(place);
}

/** A phrase to look for without reading it, or a named test. */
export type Gate = string | Readonly<{ label: string; holds: () => boolean }>;

export const gate = (label: string, holds: () => boolean) => ({ label, holds });
const labelOf = (test: Gate) => (typeof test === 'string' ? `at ${test}` : test.label);
const testOf = (test: Gate) => (typeof test === 'string' ? () => at(test) : test.holds);
/** Most gates do not hold, and testing that here is far quicker than leaving it to Chevrotain. */
const isShut = (test: Gate) => !grammar.RECORDING_PHASE && !(typeof test === 'string' ? at(test) : test.holds());

/** Runs `body` if the gate holds. Two uses of one gate in a rule must have bodies that start alike. */
export const maybe = <T>(test: Gate, body: () => T): T | undefined =>
  isShut(test) ? undefined : grammar.optional(labelOf(test), body);

const after =
  <T>(phrase: string, body: (last: IToken) => T) =>
  () =>
    body(expect(phrase));

/** If the phrase comes next, reads it and runs `body`. */
export function when<T>(phrase: string, body: (last: IToken) => T): T | undefined {
  if (grammar.RECORDING_PHASE) return grammar.optional(phrase, after(phrase, body));
  return at(phrase) ? body(expect(phrase)) : undefined;
}

export const accept = (phrase: string): boolean => when(phrase, () => true) ?? false;

export function repeat(test: Gate, body: () => unknown): void {
  if (!isShut(test)) grammar.repeated(labelOf(test), testOf(test), body);
}

export type Alternative<T> = readonly [test: Gate | undefined, body: () => T];

/** An alternative that starts with a phrase, which it reads. */
export const on = <T>(phrase: string, body: (last: IToken) => T): Alternative<T> => [phrase, after(phrase, body)];
export const otherwise = <T>(body: () => T): Alternative<T> => [undefined, body];

// Destructuring would make an iterator for each alternative that is tried.
const isOpen = (alternative: Alternative<unknown>) => alternative[0] === undefined || !isShut(alternative[0]);

/** Takes the first alternative whose gate holds. */
export function choose<T>(...alternatives: Alternative<T>[]): T {
  // Chevrotain has nothing to decide where a phrase has matched, or only the last alternative is left.
  const firstOpen = alternatives.findIndex(isOpen);
  if (firstOpen >= 0 && !grammar.RECORDING_PHASE) {
    const [test, body] = alternatives[firstOpen];
    if (typeof test === 'string' || (test === undefined && firstOpen === alternatives.length - 1)) return body();
  }
  return grammar.oneOf(
    `${labelOf(alternatives[0][0]!)} of ${alternatives.length}`,
    alternatives.map(([test, ALT]) => ({ GATE: test === undefined ? undefined : testOf(test), ALT })),
  );
}

export function list<T>(item: () => T, separator = ','): T[] {
  const items = [item()];
  const readNext = after(separator, () => items.push(item()));
  if (grammar.RECORDING_PHASE) repeat(separator, readNext);
  else while (at(separator)) readNext();
  return items;
}

export function parenthesized<T>(body: () => T): T {
  expect('(');
  const result = body();
  expect(')');
  return result;
}

/** Marks the next token; the function that it gives spans from there to the last token read. */
export function mark(): () => Span {
  const start = peek().startOffset;
  return () => build(() => ({ start, end: spanOfToken(peek(0)).end }));
}

export const sourceOf = (span: Span) => build(() => grammar.sql.slice(span.start, span.end));
export const nextPositionalParameter = () => build(() => grammar.positionalParameters++);

export function syntaxError(token: IToken, hint = ''): SqlError {
  if (token.tokenType !== EOF)
    return new SqlError(
      'PARSE_SYNTAX_ERROR',
      `Syntax error at or near '${token.image.slice(0, 40)}'.${hint}`,
      spanOfToken(token),
    );
  const end = grammar.sql.trimEnd().length;
  return new SqlError('PARSE_SYNTAX_ERROR', `Syntax error at the end of the input.${hint}`, {
    start: end,
    end: end + 1,
  });
}

/** Builds the parser, which takes tens of milliseconds, once in a process. */
export function prepareGrammar(): void {
  if (grammar) return;
  grammar = new Grammar();
  grammar.analyze();
}

/** Parses all of `tokens` with one rule. */
export function parseWith<T>(start: (() => T) & { ruleName: string }, sql: string, tokens = tokenize(sql)): T {
  prepareGrammar();
  Object.assign(grammar, { sql, positionalParameters: 0, input: tokens });
  const result = grammar.rules.get(start.ruleName)!.call(grammar) as T;
  const [error] = grammar.errors;
  if (error) throw syntaxError(error.token, /^['"`]$/.test(error.token.image) ? ' The quote is never closed.' : '');
  return result;
}
