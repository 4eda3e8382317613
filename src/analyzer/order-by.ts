// The keys of ORDER BY.

import { SqlError } from '../core/errors.js';
import { someNode } from '../core/tree.js';
import type { DataType } from '../core/types.js';
import { contains, type Expr, literal, type SortKey } from '../logical/expression.js';
import type { Plan } from '../logical/plan.js';
import type { SortQuery, Term } from '../logical/syntax.js';
import type { Scope, ScopeColumn } from './context.js';
import { resolveTerm } from './expressions.js';
import { byOrdinal, isKeywordAll } from './group-by.js';
import { firstFound, lookUpColumn, lookUpField } from './scope.js';
import { sortKeyOf } from './windows.js';

export type Ordering = Pick<SortQuery, 'keys' | 'distributeBy'>;

/** The type of a path such as `a[0].b` among these columns, if they have such a path. */
function typeOfPath(term: Term, columns: readonly ScopeColumn[]): DataType | undefined {
  if (term.kind === 'Name') {
    const found = lookUpColumn(columns, term.parts);
    return found instanceof SqlError ? undefined : found?.type;
  }
  if (term.kind !== 'Subscript' && term.kind !== 'Field') return undefined;
  const type = typeOfPath(term.term, columns);
  if (!type) return undefined;
  if (type.kind === 'map') return type.value;
  const name = term.kind === 'Field' ? term.name : term.index.kind === 'Literal' && term.index.value;
  if (typeof name !== 'string') return type.kind === 'array' ? type.element : undefined;
  const field = lookUpField(literal(null, type), name);
  return field instanceof SqlError ? undefined : field.type;
}

/** A name is first that of a selected column. If that makes no sense, it is that of a column in `scope`. */
export function resolveSortKeys(
  { keys, distributeBy = [] }: Ordering,
  output: readonly ScopeColumn[],
  scope: Scope,
): SortKey[] {
  const outputFirst: Scope = {
    ...scope,
    find: (parts) => firstFound(lookUpColumn(output, parts), lookUpColumn(scope.columns, parts)),
  };
  for (const term of distributeBy) resolveTerm(term, outputFirst);
  if (
    isKeywordAll(
      keys.map(({ term }) => term),
      { columns: [...output, ...scope.columns] },
    )
  )
    return output.map(({ column }) => sortKeyOf(column, keys[0]));
  return keys.map((item) => {
    const selected = byOrdinal(item.term, output, 'ORDER')?.column;
    // In `SELECT a[0] AS a ... ORDER BY a[0]`, only the input's `a` has elements.
    const isOfInput =
      item.term.kind === 'Subscript' && !typeOfPath(item.term, output) && typeOfPath(item.term, scope.columns);
    return sortKeyOf(selected ?? resolveTerm(item.term, isOfInput ? scope : outputFirst), item);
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
