// The lexer. Keywords are lexed as words and tagged afterwards, since nearly all of Spark's may also be names.
import { createToken, type IToken, Lexer, type TokenType } from 'chevrotain';
import { SqlError } from '../core/errors.js';
import { KEYWORDS } from './keywords.js';

/** Comments nest. One that opens with a plus is a hint, which no answer depends on. */
function matchBlockComment(text: string, start: number): [string] | null {
  if (!text.startsWith('/*', start)) return null;
  const marks = /\/\*(?!\+)|\*\//g;
  marks.lastIndex = start + 2;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(text);
    if (!mark)
      throw new SqlError('UNCLOSED_BRACKETED_COMMENT', 'This comment has no closing */.', { start, end: start + 2 });
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return [text.slice(start, marks.lastIndex)];
}

const skipped = [
  createToken({ name: 'Space', pattern: /\s+/, group: Lexer.SKIPPED }),
  createToken({ name: 'LineComment', pattern: /--(?:\\\n|[^\r\n])*/, group: Lexer.SKIPPED }),
  createToken({
    name: 'BlockComment',
    pattern: matchBlockComment,
    line_breaks: true,
    start_chars_hint: ['/'],
    group: Lexer.SKIPPED,
  }),
];

export const Text = createToken({
  name: '<string>',
  pattern: /[rR]'[^']*'|[rR]"[^"]*"|'[^'\\]*(?:(?:\\[\s\S]|'')[^'\\]*)*'|"[^"\\]*(?:(?:\\[\s\S]|"")[^"\\]*)*"/,
});
export const QuotedName = createToken({ name: '<quoted>', pattern: /`[^`]*(?:``[^`]*)*`/ });
const Numeral = createToken({
  name: '<number>',
  pattern: /(?:\d+\.\d*|\.\d+|\d+)(?:[eE][+-]?\d+)?(?:[bB][dD]|[lLsSyYdDfF])?(?!\w)/,
});
const NumberedParameter = createToken({ name: '<$number>', pattern: /\$[1-9]\d*(?!\w)/ });
export const Word = createToken({ name: '<word>', pattern: /[\w\u00aa-\u1fff\u2070-\u2fff\u3040-\ufefe]+/ });

/** `>>` is two tokens, since it also closes `array<array<int>>`. */
const SYMBOLS = '<=> <> != == <= >= !> !< << || |> -> => :: ( ) [ ] , . ; : ? = < > + - * / % ~ & | ^ !'.split(' ');
const symbols = SYMBOLS.map((symbol) => createToken({ name: symbol, pattern: symbol }));

/** Lets the parser report an unknown character, and lets SET take any text. */
const Unknown = createToken({ name: '<unknown>', pattern: /[\s\S]/ });

const keywords = new Map(
  KEYWORDS.map((name) => [name, Object.assign(createToken({ name, pattern: Lexer.NA }), { CATEGORIES: [Word] })]),
);

const lexed = [...skipped, Text, QuotedName, Numeral, NumberedParameter, Word, ...symbols, Unknown];
export const VOCABULARY: TokenType[] = [...lexed, ...keywords.values()];

const lexer = new Lexer(VOCABULARY, { positionTracking: 'onlyOffset', skipValidations: true, safeMode: true });

export function tokenize(sql: string): IToken[] {
  const { tokens } = lexer.tokenize(sql);
  for (const token of tokens) {
    const keyword = token.tokenType === Word ? keywords.get(token.image.toUpperCase()) : undefined;
    if (keyword) Object.assign(token, { tokenType: keyword, tokenTypeIdx: keyword.tokenTypeIdx });
  }
  return tokens;
}

export const spanOfToken = ({ startOffset, image }: IToken) => ({
  start: startOffset,
  end: startOffset + image.length,
});
