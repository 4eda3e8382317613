// What the condition of each clause may hold.

import { type Span, SqlError } from '../core/errors.js';
import { typeSql } from '../core/types.js';
import { contains, type Expr } from '../logical/expression.js';
import { isDeterministic } from '../logical/properties.js';
import { rejectGroupingCalls } from './grouping.js';

export type ConditionClause = 'WHERE' | 'ON' | 'HAVING' | 'FILTER' | 'QUALIFY';

export function checkedCondition(condition: Expr, clause: ConditionClause, span: Span | undefined): Expr {
  if (condition.type.kind !== 'boolean') {
    const name = clause === 'ON' ? 'JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE' : 'DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN';
    throw new SqlError(name, `The condition of ${clause} must be BOOLEAN, but is ${typeSql(condition.type)}.`, span);
  }
  if (clause !== 'QUALIFY' && contains(condition, 'Window')) {
    const conditions = {
      FILTER: 'INVALID_AGGREGATE_FILTER.CONTAINS_WINDOW_FUNCTION',
      ON: 'UNSUPPORTED_EXPR_FOR_OPERATOR',
      WHERE: '_LEGACY_ERROR_TEMP_1034',
      HAVING: '_LEGACY_ERROR_TEMP_1034',
    } as const;
    throw new SqlError(
      conditions[clause],
      `${clause} cannot hold a window function. Use QUALIFY, or compute it in a subquery.`,
      span,
    );
  }
  if (clause === 'FILTER' && (contains(condition, 'Aggregate') || !isDeterministic(condition))) {
    const problem = isDeterministic(condition) ? 'CONTAINS_AGGREGATE' : 'NON_DETERMINISTIC';
    throw new SqlError(
      `INVALID_AGGREGATE_FILTER.${problem}`,
      'FILTER must be deterministic and hold no aggregate function.',
      span,
    );
  }
  if (clause === 'ON' && !isDeterministic(condition))
    throw new SqlError('INVALID_NON_DETERMINISTIC_EXPRESSIONS', 'The condition of a join must be deterministic.', span);
  if (clause === 'WHERE' || clause === 'ON') rejectGroupingCalls(condition);
  if ((clause === 'WHERE' || clause === 'ON') && contains(condition, 'Aggregate')) {
    throw new SqlError(
      clause === 'ON' ? 'UNSUPPORTED_EXPR_FOR_OPERATOR' : 'INVALID_WHERE_CONDITION',
      `${clause} cannot hold an aggregate function. Use HAVING.`,
      span,
    );
  }
  return condition;
}
