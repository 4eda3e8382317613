// Syntax colours for text that is still being typed, which the parser's lexer would refuse.
import { findFunction } from '../functions/registry.js';
import { KEYWORDS } from '../parser/keywords.js';
import type { Style } from './style.js';

/** The pieces of a text follow each other without gaps. */
export type StyledText = Readonly<{ text: string; style?: Style }>;

const TOKEN =
  /(?<comment>--.*|\/\*[\s\S]*?(?:\*\/|(?![\s\S])))|(?<text>'(?:[^'\\]|\\[\s\S]?)*'?|"(?:[^"\\]|\\[\s\S]?)*"?)|`[^`]*`?|(?<command>^\.[a-z]+)|(?<number>\d+(?:\.\d*)?(?:e[+-]?\d+)?(?:bd|[lsydf])?\b)|(?<word>[\p{L}\w]+)|[^-/'"`\p{L}\w\n]+|[\s\S]/gimu;

/** Keywords that are far more often the names of columns. */
const COMMON_NAMES = new Set('NAME VALUE LEVEL LOCATION FORMAT COMMENT DATE TIME YEAR MONTH DAY HOUR USER'.split(' '));
const keywords = new Set(KEYWORDS.filter((word) => !COMMON_NAMES.has(word)));

function styleOf({ groups, index, input, 0: token }: RegExpExecArray): Style | undefined {
  const { comment, text, command, number, word } = groups!;
  if (comment) return 'faint';
  if (text) return 'text';
  if (command) return 'keyword';
  if (number) return 'number';
  if (!word || input[index - 1] === '.') return undefined;
  if (input[index + token.length] === '(' && findFunction(word)) return 'function';
  return keywords.has(word.toUpperCase()) ? 'keyword' : undefined;
}

export const highlight = (text: string): StyledText[] =>
  Array.from(text.matchAll(TOKEN), (match) => ({ text: match[0], style: styleOf(match) }));
