// The parser's entry points.

import type { IToken } from 'chevrotain';
import { SqlError } from '../core/errors.js';
import { LruMap } from '../core/lru.js';
import type { DataType, Field } from '../core/types.js';
import type { Statement } from '../logical/statement.js';
import type { Query, Term } from '../logical/syntax.js';
import { aliasedExpression } from './expressions.js';
import { parseWith } from './grammar.js';
import { expandIdentifierClauses, mayHoldIdentifierClause } from './identifier-clause.js';
import { objectName } from './names.js';
import { query } from './queries.js';
import { refuseUnsupported } from './refusals.js';
import { assertParsableSize } from './size-limit.js';
import { statement } from './statements.js';
import { spanOfToken, tokenize } from './tokens.js';
import { columnDefinitions, dataType, declaredType } from './types.js';

const withoutBackticks = (text: string) => text.trim().replace(/^`(.*)`$/s, '$1');

/** SET, RESET and REFRESH of a path take the rest of the statement as plain text. */
function freeFormStatement(sql: string, tokens: readonly IToken[]): Statement | undefined {
  const [first, second] = tokens.slice(0, 2).map(({ tokenType }) => tokenType.name);
  const rest = sql.slice(spanOfToken(tokens[0]).end, spanOfToken(tokens.at(-1)!).end).trim();
  if (first === 'RESET') return { kind: 'Reset', key: withoutBackticks(rest) || undefined };
  if (first === 'REFRESH' && rest !== '' && second !== 'TABLE') return { kind: 'Refresh' };
  if (first !== 'SET' || /^(time\s+zone\b|(var|variable|catalog)(\s+[^\s=]|\())/i.test(rest)) return undefined;
  const match = /^([\w.:-]*|`[^`]*`)\s*(?:=(.*))?$/s.exec(rest);
  if (!match)
    throw new SqlError('PARSE_SYNTAX_ERROR', 'Write SET, SET key or SET key = value.', spanOfToken(tokens[1]));
  return {
    kind: 'Set',
    key: withoutBackticks(match[1]) || undefined,
    value: match[2] === undefined ? undefined : withoutBackticks(match[2]),
  };
}

const MAX_REMEMBERED_LENGTH = 10_000;
const MAX_REMEMBERED_CHARACTERS = 400_000;
/** Programs often run one text many times, so recent statements are kept. */
const recentStatements = new LruMap<string, Statement>(MAX_REMEMBERED_CHARACTERS);

/** `parameters` are needed only by IDENTIFIER(:name). */
export function parseStatement(sql: string, parameters?: object): Statement {
  if (sql.length > MAX_REMEMBERED_LENGTH || mayHoldIdentifierClause(sql)) return parseAfresh(sql, parameters);
  return recentStatements.get(sql) ?? recentStatements.set(sql, parseAfresh(sql), sql.length);
}

/** Both kinds take their values from one list, so a `?` would silently repeat the value of `$1`. */
function refuseMixedParameters(tokens: readonly IToken[]): void {
  const numbered = tokens.find(({ tokenType }) => tokenType.name === '<$number>');
  if (numbered && tokens.some(({ image }) => image === '?'))
    throw new SqlError(
      'INVALID_QUERY_MIXED_QUERY_PARAMETERS',
      'A statement takes either ? or numbered parameters such as $1, not both.',
      spanOfToken(numbered),
    );
}

function parseAfresh(sql: string, parameters?: object): Statement {
  assertParsableSize(sql);
  const tokens = tokenize(sql);
  while (tokens.at(-1)?.image === ';') tokens.pop();
  if (tokens.length === 0) throw new SqlError('PARSE_EMPTY_STATEMENT', 'The statement is empty.');
  refuseUnsupported(tokens);
  const freeForm = freeFormStatement(sql, tokens);
  if (freeForm) return freeForm;
  refuseMixedParameters(tokens);
  const parsed = parseWith(statement, sql, expandIdentifierClauses(tokens, parameters));
  return parsed.kind === 'Query' ? { ...parsed, sql } : parsed;
}

export const parseQuery = (sql: string, parameters?: object): Query =>
  parseWith(query, sql, expandIdentifierClauses(tokenize(sql), parameters));
export const parseName = (text: string) => parseWith(objectName, text).parts;
export const parseExpression = (sql: string): Term => parseWith(aliasedExpression, sql);
export const parseDataType = (sql: string): DataType => parseWith(dataType, sql);
/** It keeps the lengths of CHAR and VARCHAR. */
export const parseDeclaredType = (sql: string): DataType => parseWith(declaredType, sql);
const parseColumns = (sql: string): Field[] => parseWith(columnDefinitions, sql);

/** A type, or a list of columns as a struct. */
export const parseSchema = (sql: string): DataType =>
  /^\s*(\w+\s*([<(]|$)|interval\s+(year|month|day|hour|minute|second)\b)/i.test(sql)
    ? parseDataType(sql)
    : { kind: 'struct', fields: parseColumns(sql) };

/** Cuts a script at its semicolons. `rest` is what follows the last one, or empty if that holds no token. */
export function splitStatements(script: string): { statements: string[]; rest: string } {
  const statements: string[] = [];
  let start: number | undefined;
  for (const token of tokenize(script)) {
    if (token.image !== ';') start ??= token.startOffset;
    // The rest may be the inside of a string that a later line closes.
    if (/^['"`]$/.test(token.image)) break;
    if (token.image !== ';' || start === undefined) continue;
    statements.push(script.slice(start, token.startOffset));
    start = undefined;
  }
  return { statements, rest: start === undefined ? '' : script.slice(start) };
}
