// What FROM reads: tables, subqueries, inline tables, table functions and their joins.
import { SqlError } from '../core/errors.js';
import { DOUBLE, isNumeric } from '../core/types.js';
import type { AsOf } from '../logical/syntax.js';
import {
  callTerm,
  type FunctionTerm,
  type JoinKind,
  type JoinQuery,
  type Query,
  type Term,
} from '../logical/syntax.js';
import { callArguments } from './calls.js';
import { expression, operation } from './expressions.js';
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
  otherwise,
  parenthesized,
  peek,
  repeat,
  rule,
  when,
} from './grammar.js';
import { literalTerm } from './literals.js';
import { AT_ALIAS, identifier, identifierList, NAME, objectName, stringValue } from './names.js';
import { options } from './options.js';
import { pivot, unpivot } from './pivots.js';
import { AT_SUBQUERY, subquery } from './queries.js';

function aliased(from: Query, fallbackName?: string): Query {
  const span = mark();
  const withAlias = maybe(AT_ALIAS, (): Query => {
    accept('AS');
    return { kind: 'Aliased', from, name: identifier(), columns: maybe('(', identifierList), span: span() };
  });
  return withAlias ?? (fallbackName ? { kind: 'Aliased', from, name: fallbackName } : from);
}

export const inlineTable = rule('inlineTable', (): Query => {
  const span = mark();
  expect('VALUES');
  return aliased({ kind: 'Values', rows: list(expression), span: span() });
});

const inlineOptions = () =>
  maybe('WITH (', () => {
    expect('WITH');
    return options();
  });

const AS_OF = 'VERSION|SYSTEM_VERSION|TIMESTAMP|SYSTEM_TIME AS OF';
const AT_AS_OF = gate('as of', () => at(AS_OF) || at(`FOR ${AS_OF}`));

const asOf = rule('asOf', (): AsOf => {
  accept('FOR');
  const isVersion = choose(
    on('VERSION|SYSTEM_VERSION', () => true),
    on('TIMESTAMP|SYSTEM_TIME', () => false),
  );
  expect('AS OF');
  return { kind: isVersion ? 'version' : 'timestamp', term: operation(1) };
});

/** What may follow the name or path of a table. */
const readingClauses = () => ({ asOf: maybe(AT_AS_OF, asOf), options: inlineOptions() });

function fractionOf(amount: Term, whole: number): number {
  const isNumber = amount.kind === 'Literal' && isNumeric(amount.type);
  const fraction = isNumber
    ? Number(amount.value) / 10 ** (amount.type.kind === 'decimal' ? amount.type.scale : 0) / whole
    : Number.NaN;
  if (fraction >= 0 && fraction <= 1) return fraction;
  throw new SqlError(
    '_LEGACY_ERROR_TEMP_0064',
    'TABLESAMPLE takes a number that asks for between none and all of the rows.',
    amount.span,
  );
}

export const sampled = rule('sampled', (from: Query): Query => {
  const span = mark();
  expect('TABLESAMPLE (');
  const isBucket = accept('BUCKET');
  const amount = expression();
  const unit = choose<number | 'rows'>(
    on('ROWS', () => 'rows'),
    on('PERCENT', () => 100),
    on('OUT OF <number>', ({ image }) => Number(image)),
  );
  expect(')');
  const seed = when('REPEATABLE', () => parenthesized(() => [expression()])) ?? [];
  return build((): Query => {
    if (unit === 'rows' && !isBucket) return { kind: 'Limit', from, limit: amount };
    const fraction = literalTerm(fractionOf(amount, Number(unit)), DOUBLE);
    return { kind: 'Filter', from, condition: callTerm('<', [callTerm('rand', seed, span()), fraction], span()) };
  });
});

const maybeSampled = (from: Query) => maybe('TABLESAMPLE (', () => sampled(from)) ?? from;

export const relationPrimary = rule('relationPrimary', (): Query => {
  const span = mark();
  return choose<Query>(
    [AT_SUBQUERY, () => aliased(maybeSampled(subquery()), '__auto_generated_subquery_name')],
    ['(', () => aliased(maybeSampled(parenthesized(joinedRelations)))],
    [gate('values', () => at('VALUES') && !at('<end>|)|,|.', 2)), inlineTable],
    [
      gate('function', () => at(`${NAME} (`) || at(`${NAME} . ${NAME} (`)),
      () =>
        aliased({
          kind: 'TableFunction',
          name: list(identifier, '.').join('.'),
          ...parenthesized(callArguments),
          span: span(),
        }),
    ],
    [
      '<string>',
      () =>
        aliased(
          maybeSampled({ kind: 'Table', name: [stringValue()], isPath: true, ...readingClauses(), span: span() }),
        ),
    ],
    otherwise(() =>
      aliased(maybeSampled({ kind: 'Table', name: objectName().parts, ...readingClauses(), span: span() })),
    ),
  );
});

const JOIN_KIND_WORDS = 'INNER|CROSS|LEFT|RIGHT|FULL|SEMI|ANTI';

const joinKind = rule('joinKind', (): JoinKind => {
  const outer = (kind: JoinKind) => () => {
    accept('OUTER');
    return kind;
  };
  return choose<JoinKind>(
    on('INNER|CROSS', () => 'inner'),
    on('LEFT SEMI', () => 'semi'),
    on('LEFT ANTI', () => 'anti'),
    on('SEMI', () => 'semi'),
    on('ANTI', () => 'anti'),
    on('LEFT', outer('left')),
    on('RIGHT', outer('right')),
    on('FULL', outer('full')),
  );
});

function lateralRelation(): Pick<JoinQuery, 'lateral' | 'right'> {
  const lateral = accept('LATERAL');
  const right = relationPrimary();
  build(() => {
    if (lateral && (right.kind === 'Aliased' ? right.from : right).kind === 'Table' && peek(0).image !== ')')
      throw new SqlError(
        'INVALID_SQL_SYNTAX.LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC',
        'LATERAL takes a subquery or a table function.',
        right.span,
      );
  });
  return { lateral, right };
}

export const JOIN_START = `JOIN|NATURAL|${JOIN_KIND_WORDS}`;

export const joined = rule('joined', (left: Query): Query => {
  const span = mark();
  const natural = accept('NATURAL');
  const isCross = build(() => at('CROSS'));
  const kind = maybe(JOIN_KIND_WORDS, joinKind) ?? 'inner';
  expect('JOIN');
  const join = { kind: 'Join', left, natural, joinKind: kind, ...lateralRelation() } as const;
  const criteria = maybe(
    gate('criteria', () => !natural && (at('ON') || at('USING ('))),
    () =>
      choose<Pick<JoinQuery, 'on' | 'using'>>(
        on('ON', () => ({ on: expression() })),
        on('USING', () => ({ using: identifierList() })),
      ),
  );
  return build(() => {
    if (natural && (isCross || join.lateral))
      throw new SqlError(
        'INCOMPATIBLE_JOIN_TYPES',
        `A join cannot be both NATURAL and ${isCross ? 'CROSS' : 'LATERAL'}.`,
        span(),
      );
    return { ...join, ...criteria, span: span() };
  });
});

/** With `first`, continues after a comma: Spark lets the joins that follow one see all that came before it. */
const joinedRelations = rule('joinedRelations', (first?: Query): Query => {
  const primary = lateralRelation();
  let left = build((): Query => (first ? { kind: 'Join', left: first, ...primary, joinKind: 'inner' } : primary.right));
  repeat(`${JOIN_START}|PIVOT|UNPIVOT`, () => {
    left = choose(
      ['PIVOT', () => pivot(left)],
      ['UNPIVOT', () => unpivot(left)],
      otherwise(() => joined(left)),
    );
  });
  return left;
});

const lateralView = rule('lateralView', (from: Query): Query => {
  const span = mark();
  expect('LATERAL VIEW');
  const isOuter = accept('OUTER');
  const call: FunctionTerm = { kind: 'Function', name: identifier(), ...parenthesized(callArguments), span: span() };
  const name = identifier();
  const columns = maybe(AT_ALIAS, () => {
    accept('AS');
    return list(identifier);
  });
  return { kind: 'LateralView', from, call, isOuter, name, columns, span: span() };
});

export function lateralViews(source: Query): Query {
  let from = source;
  repeat('LATERAL VIEW', () => {
    from = lateralView(from);
  });
  return from;
}

export const fromClause = rule('fromClause', (): Query => {
  let from = joinedRelations();
  repeat(',', () => {
    expect(',');
    from = joinedRelations(from);
  });
  return lateralViews(from);
});
