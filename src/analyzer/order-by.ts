// The keys of ORDER BY.
import { SqlError } from '../core/errors.js';
import { someNode } from '../core/tree.js';
import { contains, type Expr, type SortKey } from '../logical/expression.js';
import type { Plan } from '../logical/plan.js';
import type { SortQuery } from '../logical/syntax.js';
import type { Scope, ScopeColumn } from './context.js';
import { resolveTerm } from './expressions.js';
import { byOrdinal, isAll } from './group-by.js';
import { findColumn, firstThatResolves } from './scope.js';
import { sortKeyOf } from './windows.js';

export type Ordering = Pick<SortQuery, 'keys' | 'distributeBy'>;

/** A name is first that of a selected column. If that makes no sense, it is that of a column in `scope`. */
export function resolveSortKeys(
  { keys, distributeBy = [] }: Ordering,
  output: readonly ScopeColumn[],
  scope: Scope,
): SortKey[] {
  const outputFirst: Scope = {
    ...scope,
    find: (parts) =>
      firstThatResolves(
        () => findColumn(output, parts),
        () => findColumn(scope.columns, parts),
      ),
  };
  for (const term of distributeBy) resolveTerm(term, outputFirst);
  if (
    isAll(
      keys.map(({ term }) => term),
      { columns: [...output, ...scope.columns] },
    )
  )
    return output.map(({ column }) => sortKeyOf(column, keys[0]));
  return keys.map((item) => {
    const expr = firstThatResolves(
      () => byOrdinal(item.term, output, 'ORDER')?.column ?? resolveTerm(item.term, outputFirst),
      () => (item.term.kind === 'Subscript' ? resolveTerm(item.term, scope) : undefined),
    );
    return sortKeyOf(expr!, item);
  });
}

const dependsOnRow = (expr: Expr) => someNode(expr, (node) => node.kind === 'Subquery' && node.inputs.length > 0);

export function sorted(input: Plan, keys: readonly SortKey[]): Plan {
  if (keys.some(({ expr }) => contains(expr, 'Window')))
    throw new SqlError(
      'UNSUPPORTED_EXPR_FOR_OPERATOR',
      'ORDER BY cannot hold a window function. Select it, and sort by its alias.',
    );
  if (keys.some(({ expr }) => dependsOnRow(expr)))
    throw new SqlError(
      'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY',
      'ORDER BY cannot hold a subquery that depends on the row. Select it, and sort by its alias.',
    );
  return keys.length === 0 ? input : { kind: 'Sort', inputs: [input], keys };
}
