// Refuses a statement that is too large to parse, before the lexer makes an object of each token.
import { SqlError } from '../core/errors.js';
import { QuotedName, Text, Word } from './tokens.js';

const MAX_CHARACTERS = 128_000_000;
const MAX_TOKENS = 4_000_000;

const TOKEN = [...[Text, QuotedName, Word].map(({ PATTERN }) => (PATTERN as RegExp).source), '\\S'].join('|');

const tooLarge = (limit: string) =>
  new SqlError(
    'LIMIT_EXCEEDED.STATEMENT',
    `A statement can have at most ${limit}. Pass data as a file or a DataFrame.`,
  );

export function assertParsableSize(sql: string): void {
  if (sql.length > MAX_CHARACTERS) throw tooLarge(`${MAX_CHARACTERS} characters`);
  if (sql.length <= MAX_TOKENS) return;
  const token = new RegExp(TOKEN, 'g');
  for (let count = 1; token.test(sql); count++) if (count > MAX_TOKENS) throw tooLarge(`${MAX_TOKENS} tokens`);
}
