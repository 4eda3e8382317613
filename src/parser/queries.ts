// Queries: WITH, set operations, SELECT and its clauses.
import { SqlError } from '../core/errors.js';
import type { CommonTable, NamedWindow, Query, SelectQuery, SetQuery, SortItem, Term } from '../logical/syntax.js';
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
import { grouping } from './grouping.js';
import {
  acceptPrefix,
  identifier,
  identifierList,
  isFollowedLikeName,
  isKeywordAsName,
  NAME,
  objectName,
} from './names.js';
import { pipeOperator } from './pipes.js';
import { fromClause, inlineTable, lateralViews } from './relations.js';
import { windowClause } from './windows.js';

export const QUERY_START = 'SELECT|WITH|VALUES|TABLE|FROM';

/** The distance of the token after the parenthesis that closes the one at `distance`. */
export function afterParentheses(distance: number): number {
  let next = distance + 1;
  for (let depth = 1; depth > 0 && !at('<end>', next); next++) depth += at('(', next) ? 1 : at(')', next) ? -1 : 0;
  return next;
}

const isNameAt = (distance: number) =>
  at('FROM', distance) ? isKeywordAsName(distance) : isFollowedLikeName(distance);

/** `((SELECT 1) UNION ...)` is a query, but `((SELECT 1) + 1)` and `((SELECT 1) a JOIN ...)` are not. */
export function isSubqueryAt(distance: number): boolean {
  if (!at('( (', distance)) return at(`( ${QUERY_START}`, distance) && !isNameAt(distance + 1);
  return (
    isSubqueryAt(distance + 1) &&
    (at(')|UNION|INTERSECT|EXCEPT|MINUS|ORDER|SORT|CLUSTER|DISTRIBUTE|LIMIT|OFFSET', afterParentheses(distance + 1)) ||
      at('|>', afterParentheses(distance + 1)))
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
  const maxLevels = when('MAX RECURSION LEVEL <number>', ({ image }) => Number(image));
  accept('AS');
  return { name, columns, maxLevels, query: subquery(), span: span() };
});

export const withClause = () =>
  when('WITH', () => {
    const recursive = maybe(
      gate('recursive', () => at(`RECURSIVE ${NAME}`) && !at('AS', 2)),
      () => expect('RECURSIVE'),
    );
    return { recursive: recursive !== undefined, tables: list(commonTable) };
  });

export const query = rule('query', (): Query => {
  const common = withClause();
  let body = setOperations('UNION|EXCEPT|MINUS', () => setOperations('INTERSECT', queryPrimary));
  body = organized(body);
  repeat('|>', () => {
    body = pipeOperator(body);
  });
  return common ? { kind: 'With', ...common, body } : body;
});

function withWindows(from: Query, windows: readonly NamedWindow[] | undefined): Query {
  if (!windows) return from;
  if (from.kind === 'SetOperation')
    return { ...from, operands: from.operands.map((operand) => withWindows(operand, windows)) };
  return from.kind === 'Select' ? { ...from, windows: [...(from.windows ?? []), ...windows] } : from;
}

/** The clauses that order and cut a result. A result is one partition, so SORT BY and CLUSTER BY order all of it. */
export function organized(source: Query, isPiped = false): Query {
  const span = mark();
  const orderBy = when('ORDER BY', () => list(sortItem));
  const clusterBy = when('CLUSTER BY', () => list(expression));
  const distributeBy = when('DISTRIBUTE BY', () => list(expression));
  const sortBy = when('SORT BY', () => list(sortItem));
  const windows = windowClause();
  const limit = when('LIMIT', () =>
    choose<Term | null>(
      on('ALL', () => null),
      otherwise(expression),
    ),
  );
  const offset = when('OFFSET', () => expression());
  return build(() => {
    const orderings = [orderBy, clusterBy, distributeBy ?? sortBy].filter(Boolean).length;
    const isCut = limit !== undefined || offset !== undefined;
    if (orderings > 1)
      throw new SqlError(
        'UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES',
        'Use one of ORDER BY, CLUSTER BY, and DISTRIBUTE BY with SORT BY.',
        span(),
      );
    if (isPiped && orderings > 0 && isCut)
      throw new SqlError(
        'MULTIPLE_QUERY_RESULT_CLAUSES_WITH_PIPE_OPERATORS',
        'Put |> between ordering and LIMIT or OFFSET.',
        span(),
      );
    const keys = orderBy ?? sortBy ?? clusterBy?.map((term) => ({ term, ascending: true })) ?? [];
    const from = withWindows(source, windows);
    const sorted: Query = orderings > 0 ? { kind: 'Sort', from, keys, distributeBy, isPiped } : from;
    return isCut ? { kind: 'Limit', from: sorted, limit, offset } : sorted;
  });
}

export function setOperator(keywords: string): Pick<SetQuery, 'operator' | 'all'> {
  expect(keywords);
  const operator = build(() => peek(0).image.toLowerCase().replace('minus', 'except') as SetQuery['operator']);
  const all = accept('ALL');
  accept('DISTINCT');
  return { operator, all };
}

function setOperations(keywords: string, operand: () => Query): Query {
  const span = mark();
  let left = operand();
  let operands: Query[] = [];
  repeat(keywords, () => {
    const { operator, all } = setOperator(keywords);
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

export const selectClause = rule('selectClause', (): Pick<SelectQuery, 'distinct' | 'items'> => {
  expect('SELECT');
  const distinct = acceptPrefix('DISTINCT');
  maybe(
    gate('all', () => at('ALL') && !at(',|FROM|.|AS', 2)),
    () => expect('ALL'),
  );
  return { distinct, items: list(aliasedExpression) };
});

function clausesAfter(selected: Pick<SelectQuery, 'distinct' | 'items'>, source: Query): Query {
  const from = when('WHERE', (): Query => ({ kind: 'Filter', from: source, condition: expression() })) ?? source;
  const groups = when('GROUP BY', () => grouping(expression));
  return {
    kind: 'Select',
    from,
    ...selected,
    ...groups,
    having: when('HAVING', () => expression()),
    windows: windowClause(),
    qualify: when('QUALIFY', () => expression()),
  };
}

const select = rule('select', (): Query => {
  const selected = selectClause();
  return clausesAfter(selected, lateralViews(when('FROM', () => fromClause()) ?? { kind: 'OneRow' }));
});

export const selectFrom = rule(
  'selectFrom',
  (source: Query): Query => organized(clausesAfter(selectClause(), lateralViews(source))),
);

const fromFirst = rule('fromFirst', (): Query => {
  expect('FROM');
  const source = fromClause();
  return maybe('SELECT', () => clausesAfter(selectClause(), lateralViews(source))) ?? source;
});

export const queryPrimary = rule(
  'queryPrimary',
  (): Query =>
    choose<Query>(
      ['SELECT', select],
      ['FROM', fromFirst],
      ['VALUES', inlineTable],
      on('TABLE', () => {
        const { parts, span } = objectName();
        return { kind: 'Table', name: parts, span };
      }),
      ['(', subquery],
    ),
);
