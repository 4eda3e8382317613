// PIVOT and UNPIVOT.
import type { Query, Term } from '../logical/syntax.js';
import { aliasedExpression } from './expressions.js';
import { accept, choose, expect, list, mark, otherwise, parenthesized, rule } from './grammar.js';
import { identifier, objectName, optionalAlias } from './names.js';

const oneOrMore = <T>(item: () => T): T[] =>
  choose(
    ['(', () => parenthesized(() => list(item))],
    otherwise(() => [item()]),
  );

const columnName = (): Term => ({ kind: 'Name', ...objectName() });

export const pivot = rule('pivot', (from: Query): Query => {
  const span = mark();
  expect('PIVOT (');
  const aggregates = list(aliasedExpression);
  expect('FOR');
  const columns = oneOrMore(columnName);
  expect('IN');
  const values = parenthesized(() => list(aliasedExpression));
  expect(')');
  return { kind: 'Pivot', from, aggregates, columns, values, span: span() };
});

export const unpivot = rule('unpivot', (from: Query): Query => {
  const span = mark();
  expect('UNPIVOT');
  const includesNulls = accept('INCLUDE NULLS');
  accept('EXCLUDE NULLS');
  expect('(');
  const valueColumns = oneOrMore(identifier);
  expect('FOR');
  const nameColumn = identifier();
  expect('IN');
  const sets = parenthesized(() => list(() => ({ columns: oneOrMore(columnName), label: optionalAlias() })));
  expect(')');
  const result: Query = { kind: 'Unpivot', from, nameColumn, valueColumns, sets, includesNulls, span: span() };
  const name = optionalAlias();
  return name === undefined ? result : { kind: 'Aliased', from: result, name };
});
