// The names and expressions of UPDATE, DELETE and MERGE. Their target is scanned with the ids of its rows.

import { SqlError } from '../core/errors.js';
import { asNullable, type Column, contains, type Expr } from '../logical/expression.js';
import { outputOf, type Plan } from '../logical/plan.js';
import { isDeterministic } from '../logical/properties.js';
import type { Term } from '../logical/syntax.js';
import { ROW_ID_FIELDS, withRowIds } from '../tables/row-ids.js';
import { checkedCondition } from './conditions.js';
import { type Relation, type Resolved, type Scope, type ScopeColumn, scopeOf } from './context.js';
import { resolveTerm } from './expressions.js';
import { rejectGroupingCalls } from './grouping.js';
import { scanOf } from './leaves.js';

/** `columns` are the table's own, in their order. `rowId` are the two columns of the series and the number. */
export type Target = Readonly<{ plan: Plan; columns: readonly ScopeColumn[]; rowId: readonly Column[] }>;

export function analyzeTarget(resolved: Extract<Resolved, { kind: 'table' }>, alias: string | undefined): Target {
  const { schema, partitionColumnCount } = resolved.table;
  const plan = scanOf({ ...resolved, table: withRowIds(resolved.table) });
  const columns = [...outputOf(plan)];
  const rowId = columns.splice(schema.length - partitionColumnCount, ROW_ID_FIELDS.length);
  return { plan, rowId, columns: scopeOf(columns, alias === undefined ? resolved.qualifier : [alias]) };
}

/** The columns of a relation as they are on the side of a join that is padded with NULLs. */
export const nullableColumnsOf = ({ columns }: Relation): ScopeColumn[] =>
  columns.map((entry) => ({ ...entry, column: asNullable(entry.column) }));

export function resolveAssignedValue(term: Term, scope: Scope): Expr {
  const value = resolveTerm(term, scope);
  rejectGroupingCalls(value);
  if (contains(value, 'Aggregate') || contains(value, 'Window'))
    throw new SqlError(
      'UNSUPPORTED_EXPR_FOR_OPERATOR',
      'An assigned value cannot hold an aggregate or window function. Compute it in a subquery.',
      term.span,
    );
  return value;
}

export function resolveMergeCondition(term: Term, scope: Scope): Expr {
  const value = resolveTerm(term, scope);
  if (contains(value, 'Aggregate'))
    throw new SqlError('UNSUPPORTED_MERGE_CONDITION.AGGREGATE', 'A condition of MERGE cannot aggregate.', term.span);
  if (!isDeterministic(value))
    throw new SqlError(
      'UNSUPPORTED_MERGE_CONDITION.NON_DETERMINISTIC',
      'A condition of MERGE must be deterministic.',
      term.span,
    );
  return checkedCondition(value, 'ON', term.span);
}
