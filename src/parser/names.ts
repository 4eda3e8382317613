// Names, aliases and strings.
import type { ObjectName } from '../logical/statement.js';
import {
  accept,
  at,
  build,
  choose,
  expect,
  gate,
  list,
  mark,
  maybe,
  on,
  parenthesized,
  peek,
  repeat,
  rule,
} from './grammar.js';
import { CLAUSE_WORDS } from './keywords.js';

export const NAME = '<word>|<quoted>';

export const identifier = rule('identifier', (): string =>
  choose(
    on('<word>', ({ image }) => image),
    on('<quoted>', ({ image }) => image.slice(1, -1).replaceAll('``', '`')),
  ),
);

export const identifierList = rule('identifierList', () => parenthesized(() => list(identifier)));

export const objectName = rule('objectName', (): ObjectName => {
  const span = mark();
  return { parts: list(identifier, '.'), span: span() };
});

const CLAUSE_PHRASES = [
  `WINDOW ${NAME} AS`,
  'SORT|CLUSTER|DISTRIBUTE BY',
  'PIVOT|UNPIVOT|TABLESAMPLE (',
  'UNPIVOT INCLUDE|EXCLUDE',
  'INSERT INTO|OVERWRITE',
  `FOR (|${NAME}`,
];
/** No clause, query or expression starts with one of these, so the keyword before it is a name. */
const SYMBOLS_AFTER_A_NAME = [',|)|]|.|[|::', '=|==|<=>|<>|!=|<|<=|>|>=|/|%|&|^', '||'];

/** These follow a name far more often than they are one. */
const WORDS_AFTER_A_NAME = [
  '<end>|+|-|*|AS|IS|IN|NOT|AND|OR|BETWEEN|LIKE|ASC|DESC|NULLS|WHEN|THEN|ELSE|END',
  'FROM|WHERE|HAVING|LIMIT|UNION|JOIN|LEFT|INNER',
  'GROUP|ORDER BY',
];

export const isFollowedLikeName = (distance = 1) => SYMBOLS_AFTER_A_NAME.some((phrase) => at(phrase, distance + 1));

/** Whether the FROM, SELECT or WHERE at this distance, where an expression may start, is the name of a column. */
export const isKeywordAsName = (distance = 1) =>
  isFollowedLikeName(distance) || WORDS_AFTER_A_NAME.some((phrase) => at(phrase, distance + 1));

/** For a keyword that an expression follows, such as NOT or DISTINCT: whether it comes next, and is no name. */
export const atPrefix = (keyword: string) =>
  gate(
    `prefix ${keyword}`,
    () => at(keyword) && !isFollowedLikeName() && !at('<end>', 2) && !(at('FROM', 2) && !isKeywordAsName(2)),
  );

export const acceptPrefix = (keyword: string) => maybe(atPrefix(keyword), () => expect(keyword)) !== undefined;

const atClause = (distance = 1) =>
  (CLAUSE_WORDS.has(peek(distance).tokenType.name) && !at(',', distance + 1)) ||
  CLAUSE_PHRASES.some((phrase) => at(phrase, distance));

/** Spark has no QUALIFY clause, so the word stays an alias wherever what follows it can follow one. */
function atQualifyClause(): boolean {
  if (!at('QUALIFY')) return false;
  let next = 2;
  if (at(`( ${NAME}`, next)) {
    let end = next + 2;
    while (at(`, ${NAME}`, end)) end += 2;
    if (at(')', end)) next = end + 1;
  }
  if (at('LEFT|RIGHT (', next)) return true;
  return !(at(',|)|<end>|SET|WHEN|QUALIFY', next) || at('|>', next) || atClause(next));
}

export const AT_ALIAS = gate('alias', () => at('AS') || (at(NAME) && !atClause() && !atQualifyClause()));

export const optionalAlias = () =>
  maybe(AT_ALIAS, () => {
    accept('AS');
    return identifier();
  });

const ESCAPES = new Map(
  Object.entries({ 0: '\0', b: '\b', n: '\n', r: '\r', t: '\t', Z: '\x1a', '%': '\\%', _: '\\_' }),
);

export function unquote(image: string): string {
  if (/^r/i.test(image)) return image.slice(2, -1);
  return image
    .slice(1, -1)
    .replace(/''|""|\\(u[\da-fA-F]{4}|U00[\da-fA-F]{6}|[01][0-7]{2}|[\s\S])/g, (match, escaped?: string) => {
      if (escaped === undefined) return match[0] === image[0] ? match[0] : match;
      if (escaped.length === 1) return ESCAPES.get(escaped) ?? escaped;
      return String.fromCodePoint(
        Math.min(0x10ffff, escaped.length === 3 ? Number.parseInt(escaped, 8) : Number.parseInt(escaped.slice(1), 16)),
      );
    });
}

/** UTF-8 cannot hold half of a surrogate pair, and Java writes a question mark for it. */
const LONE_SURROGATE = /\p{Cs}/gu;

/** Strings that follow each other are joined into one. */
export const stringValue = rule('stringValue', (): string => {
  const tokens = [expect('<string>')];
  repeat('<string>', () => tokens.push(expect('<string>')));
  return build(() =>
    tokens
      .map(({ image }) => unquote(image))
      .join('')
      .replace(LONE_SURROGATE, '?'),
  );
});
