// What FROM reads: tables, subqueries, inline tables, table functions and their joins.
import type { JoinKind, Query } from '../logical/syntax.js';
import { optionalList } from './calls.js';
import { expression } from './expressions.js';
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
  repeat,
  rule,
  when,
} from './grammar.js';
import { AT_ALIAS, identifier, identifierList, NAME, objectName, stringValue } from './names.js';
import { options } from './options.js';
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

const relationPrimary = rule('relationPrimary', (): Query => {
  const span = mark();
  return choose<Query>(
    [AT_SUBQUERY, () => aliased(subquery(), '__auto_generated_subquery_name')],
    ['(', () => aliased(parenthesized(joinedRelations))],
    [gate('values', () => at('VALUES') && !at('<end>|)|,|.', 2)), inlineTable],
    [
      `${NAME} (`,
      () =>
        aliased({
          kind: 'TableFunction',
          name: identifier(),
          args: parenthesized(() => optionalList(expression)),
          span: span(),
        }),
    ],
    [
      '<string>',
      () => aliased({ kind: 'Table', name: [stringValue()], isPath: true, options: inlineOptions(), span: span() }),
    ],
    otherwise(() => aliased({ kind: 'Table', name: objectName().parts, options: inlineOptions(), span: span() })),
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

/** With `first`, continues after a comma: Spark lets the joins that follow one see all that came before it. */
const joinedRelations = rule('joinedRelations', (first?: Query): Query => {
  const primary = relationPrimary();
  let left = build((): Query => (first ? { kind: 'Join', left: first, right: primary, joinKind: 'inner' } : primary));
  repeat(`JOIN|NATURAL|${JOIN_KIND_WORDS}`, () => {
    const span = mark();
    const natural = accept('NATURAL');
    const kind = maybe(JOIN_KIND_WORDS, joinKind) ?? 'inner';
    expect('JOIN');
    const join = { kind: 'Join', left, natural, joinKind: kind, right: relationPrimary() } as const;
    const condition = when('ON', () => expression());
    left = { ...join, on: condition, using: when('USING', () => identifierList()), span: span() };
  });
  return left;
});

export const fromClause = rule('fromClause', (): Query => {
  let from = joinedRelations();
  repeat(',', () => {
    expect(',');
    from = joinedRelations(from);
  });
  return from;
});
