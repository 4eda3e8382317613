// Queries: WITH, set operations, SELECT and its clauses.
import type { CommonTable, Query, SetQuery, SortItem } from '../logical/syntax.js';
import { aliasedExpression, expression } from './expressions.js';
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
import { identifier, identifierList, objectName } from './names.js';
import { fromClause, inlineTable } from './relations.js';

export const QUERY_START = 'SELECT|WITH|VALUES|TABLE';

/** The distance of the token after the parenthesis that closes the one at `distance`. */
function afterParentheses(distance: number): number {
  let next = distance + 1;
  for (let depth = 1; depth > 0 && !at('<end>', next); next++) depth += at('(', next) ? 1 : at(')', next) ? -1 : 0;
  return next;
}

/** `((SELECT 1) UNION ...)` is a query, but `((SELECT 1) + 1)` and `((SELECT 1) a JOIN ...)` are not. */
function isSubqueryAt(distance: number): boolean {
  if (!at('( (', distance)) return at(`( ${QUERY_START}`, distance) && !at(',|)|.', distance + 2);
  return (
    isSubqueryAt(distance + 1) &&
    at(')|UNION|INTERSECT|EXCEPT|MINUS|ORDER|LIMIT|OFFSET', afterParentheses(distance + 1))
  );
}

export const AT_SUBQUERY = gate('subquery', () => isSubqueryAt(1));

export const subquery = rule('subquery', (): Query => parenthesized(query));

export const sortItem = rule('sortItem', (): SortItem => {
  const term = expression();
  const ascending = !accept('DESC');
  maybe(
    gate('asc', () => ascending && at('ASC')),
    () => expect('ASC'),
  );
  return {
    term,
    ascending,
    nullsFirst: when('NULLS', () =>
      choose(
        on('FIRST', () => true),
        on('LAST', () => false),
      ),
    ),
  };
});

const commonTable = rule('commonTable', (): CommonTable => {
  const span = mark();
  const name = identifier();
  const columns = maybe(
    gate('columns', () => at('(') && !isSubqueryAt(1)),
    identifierList,
  );
  accept('AS');
  return { name, columns, query: subquery(), span: span() };
});

export const query = rule('query', (): Query => {
  const tables = when('WITH', () => list(commonTable));
  let body = setOperations('UNION|EXCEPT|MINUS', () => setOperations('INTERSECT', queryPrimary));
  body = when('ORDER BY', (): Query => ({ kind: 'Sort', from: body, keys: list(sortItem) })) ?? body;
  const limit = when('LIMIT', () =>
    choose(
      on('ALL', () => undefined),
      otherwise(expression),
    ),
  );
  const offset = when('OFFSET', () => expression());
  if (limit || offset) body = { kind: 'Limit', from: body, limit, offset };
  return tables ? { kind: 'With', tables, body } : body;
});

function setOperations(keywords: string, operand: () => Query): Query {
  const span = mark();
  let left = operand();
  let operands: Query[] = [];
  repeat(keywords, () => {
    expect(keywords);
    const operator = build(() => peek(0).image.toLowerCase().replace('minus', 'except') as SetQuery['operator']);
    const all = accept('ALL');
    accept('DISTINCT');
    // A chain of UNION ALL is one node, however long it is.
    const continuesChain =
      left.kind === 'SetOperation' &&
      left.operands === operands &&
      left.all &&
      all &&
      left.operator === 'union' &&
      operator === 'union';
    if (!continuesChain) operands = [left];
    operands.push(operand());
    left = { kind: 'SetOperation', operator, all, operands, span: span() };
  });
  return left;
}

const select = rule('select', (): Query => {
  expect('SELECT');
  const distinct = accept('DISTINCT');
  maybe(
    gate('all', () => at('ALL') && !at(',|FROM', 2)),
    () => expect('ALL'),
  );
  const items = list(aliasedExpression);
  const source = when('FROM', () => fromClause()) ?? { kind: 'OneRow' };
  const from = when('WHERE', (): Query => ({ kind: 'Filter', from: source, condition: expression() })) ?? source;
  const groupBy = when('GROUP BY', () => list(expression));
  return { kind: 'Select', from, items, distinct, groupBy, having: when('HAVING', () => expression()) };
});

const queryPrimary = rule(
  'queryPrimary',
  (): Query =>
    choose<Query>(
      ['SELECT', select],
      ['VALUES', inlineTable],
      on('TABLE', () => {
        const { parts, span } = objectName();
        return { kind: 'Table', name: parts, span };
      }),
      ['(', subquery],
    ),
);
