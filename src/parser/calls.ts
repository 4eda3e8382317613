// Function calls, and the functions that have a syntax of their own.
import { type Span, SqlError } from '../core/errors.js';
import { STRING } from '../core/types.js';
import { callTerm, type FunctionTerm, type Term } from '../logical/syntax.js';
import { aliasedExpression, expression, operation } from './expressions.js';
import {
  type Alternative,
  at,
  build,
  choose,
  expect,
  gate,
  list,
  mark,
  maybe,
  on,
  otherwise,
  parenthesized,
  rule,
  when,
} from './grammar.js';
import { literalTerm } from './literals.js';
import { acceptPrefix, identifier, isFollowedLikeName, NAME, stringValue } from './names.js';
import { sortItem } from './queries.js';
import { dataType } from './types.js';

export const optionalList = <T>(item: () => T): T[] =>
  maybe(
    gate('items', () => !at(')')),
    () => list(item),
  ) ?? [];

function closing<T>(result: T): T {
  expect(')');
  return result;
}

const argument = rule('argument', () => {
  const name = maybe(`${NAME} =>`, () => {
    const written = identifier();
    expect('=>');
    return written;
  });
  return { name, term: expression() };
});

/** Arguments up to, but without, the closing parenthesis. */
export function callArguments(): Pick<FunctionTerm, 'args' | 'argumentNames'> {
  const items = optionalList(argument);
  return build(() => ({
    args: items.map(({ term }) => term),
    argumentNames: items.some(({ name }) => name !== undefined) ? items.map(({ name }) => name) : undefined,
  }));
}

const nullTreatment = () =>
  maybe('IGNORE|RESPECT NULLS', () => {
    const { image } = expect('IGNORE|RESPECT');
    expect('NULLS');
    return image.toUpperCase() === 'IGNORE';
  });

export const call = rule('call', (): Term => {
  const span = mark();
  const name = identifier();
  expect('(');
  const distinct = acceptPrefix('DISTINCT');
  maybe(
    gate('all', () => at('ALL') && !at(',|)', 2)),
    () => expect('ALL'),
  );
  const written = callArguments();
  const ignoresInside = closing(nullTreatment());
  const withinGroup = when('WITHIN GROUP ( ORDER BY', () => closing(list(sortItem)));
  const filter = when('FILTER ( WHERE', () => closing(expression()));
  const ignoreNulls = nullTreatment() ?? ignoresInside;
  return build(() => {
    const term: FunctionTerm = {
      kind: 'Function',
      name: name.toLowerCase(),
      ...written,
      distinct,
      filter,
      ignoreNulls,
      withinGroup,
      span: span(),
    };
    return withUnitAsText(term);
  });
});

const UNIT_FUNCTIONS = new Map([
  ...['timestampadd', 'dateadd', 'date_add'].map((name) => [name, 'timestampadd'] as const),
  ...['timestampdiff', 'datediff', 'date_diff', 'timediff'].map((name) => [name, 'timestampdiff'] as const),
]);

/** In `timestampadd(DAY, 1, t)` the first argument is a bare unit, not a column. */
function withUnitAsText(term: FunctionTerm): FunctionTerm {
  const name = UNIT_FUNCTIONS.get(term.name);
  if (!name || term.args.length !== 3) return term;
  const [unit, ...rest] = term.args;
  if (unit.kind === 'Name' && unit.parts.length === 1)
    return { ...term, name, args: [literalTerm(unit.parts[0], STRING), ...rest] };
  throw new SqlError(
    'INVALID_PARAMETER_VALUE.DATETIME_UNIT',
    `The first argument of \`${term.name}\` is a unit without quotes, such as DAY.`,
    term.span,
  );
}

/** Whether a keyword stands directly inside the parentheses of the call that comes next, before any comma. */
function hasKeyword(keyword: string): boolean {
  for (let distance = 3, depth = 1; depth > 0 && !at('<end>', distance); distance++) {
    if (at('(', distance)) depth++;
    else if (at(')', distance)) depth--;
    else if (depth === 1 && at(`,|${keyword}`, distance)) return at(keyword, distance) && !isFollowedLikeName(distance);
  }
  return false;
}

const withKeyword = (name: string, keyword: string) => gate(name, () => at(`${name} (`) && hasKeyword(keyword));

const TRIM_NAMES = new Map([
  ['LEADING', 'ltrim'],
  ['TRAILING', 'rtrim'],
]);

const trim = rule('trim', (): Term => {
  const span = mark();
  expect('TRIM (');
  const name = when('BOTH|LEADING|TRAILING', ({ image }) => TRIM_NAMES.get(image.toUpperCase())) ?? 'trim';
  const characters = maybe(
    gate('characters', () => !at('FROM')),
    () => operation(0),
  );
  expect('FROM');
  const text = closing(operation(0));
  return callTerm(name, characters ? [characters, text] : [text], span());
});

const position = rule('position', (): Term => {
  const span = mark();
  expect('POSITION (');
  const sought = operation(0);
  expect('IN');
  return callTerm('locate', [sought, closing(operation(0))], span());
});

const overlay = rule('overlay', (): Term => {
  const span = mark();
  expect('OVERLAY (');
  const text = operation(0);
  expect('PLACING');
  const replacement = operation(0);
  expect('FROM');
  const start = operation(0);
  const length = closing(when('FOR', () => operation(0)));
  return callTerm('overlay', [text, replacement, start, ...(length ? [length] : [])], span());
});

const substring = rule('substring', (): Term => {
  const span = mark();
  expect('SUBSTRING|SUBSTR');
  const args = parenthesized(() => {
    const first = expression();
    const position = when('FROM|,', () => expression());
    const length = when('FOR|,', () => expression());
    return [first, position, length].filter((term) => term !== undefined);
  });
  return callTerm('substring', args, span());
});

export const specialCalls = (span: () => Span): Alternative<Term>[] => [
  [
    'CAST|TRY_CAST (',
    () => {
      const orNull = expect('CAST|TRY_CAST').image.toUpperCase() === 'TRY_CAST';
      expect('(');
      const term = expression();
      expect('AS');
      const type = closing(dataType());
      return { kind: 'Cast', term, type, orNull, span: span() };
    },
  ],
  on('STRUCT (', () => ({ kind: 'Struct', fields: closing(optionalList(aliasedExpression)), span: span() })),
  [
    withKeyword('EXTRACT', 'FROM'),
    () => {
      expect('EXTRACT (');
      const field = choose(['<string>', stringValue], otherwise(identifier));
      expect('FROM');
      const source = closing(operation(0));
      return build(() => callTerm('extract', [literalTerm(field, STRING), source], span()));
    },
  ],
  [withKeyword('SUBSTRING|SUBSTR', 'FROM'), substring],
  [withKeyword('TRIM', 'FROM'), trim],
  [withKeyword('POSITION', 'IN'), position],
  [withKeyword('OVERLAY', 'PLACING'), overlay],
];
