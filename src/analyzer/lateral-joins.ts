// Joins whose right side reads the columns of the left.

import { SqlError } from '../core/errors.js';
import { BOOLEAN } from '../core/types.js';
import { asNullable, contains, newColumn, TRUE } from '../logical/expression.js';
import { filter, outputOf, type Plan } from '../logical/plan.js';
import { isDeterministicPlan } from '../logical/properties.js';
import type { JoinQuery } from '../logical/syntax.js';
import { type Context, type Relation, type ScopeColumn, scopeOf, visibleColumns } from './context.js';
import { analyzeCorrelated } from './correlation.js';
import { resolveCondition } from './expressions.js';
import { asCall, isGeneratorName, resolveGenerator, withGenerator } from './generators.js';
import { findLocal } from './names.js';
import { aliased, castColumns } from './output.js';

function hasOneRowAtMost(plan: Plan): boolean {
  if (plan.kind === 'Values') return plan.rows.length <= 1;
  if ((plan.kind === 'Aggregate' && plan.groups.length === 0) || (plan.kind === 'Limit' && plan.limit <= 1))
    return true;
  return (
    ['Project', 'View', 'Filter', 'Sort', 'Limit', 'Aggregate'].includes(plan.kind) && hasOneRowAtMost(plan.inputs[0])
  );
}

export function analyzeLateralJoin(
  { left: leftQuery, right, joinKind, on, using }: JoinQuery,
  context: Context,
): Relation {
  if (using) throw new SqlError('UNSUPPORTED_FEATURE.LATERAL_JOIN_USING', 'A LATERAL join cannot have USING. Use ON.');
  if (joinKind !== 'inner' && joinKind !== 'left')
    throw new SqlError('INVALID_LATERAL_JOIN_TYPE', 'A LATERAL join must be INNER, CROSS or LEFT.');
  const left = context.analyzeQuery(leftQuery, context);
  const scope = { context, columns: left.columns };
  const conditionOver = (columns: readonly ScopeColumn[]) => on && resolveCondition(on, { context, columns }, 'ON');

  const source = right.kind === 'Aliased' ? right.from : right;
  if (joinKind === 'inner' && source.kind === 'TableFunction' && isGeneratorName(source.name)) {
    const generator = resolveGenerator(asCall(source), scope);
    const own = { plan: withGenerator(left.plan, generator), columns: scopeOf(generator.columns) };
    const columns = [...left.columns, ...(right.kind === 'Aliased' ? aliased(own, right) : own).columns];
    const condition = conditionOver(columns);
    return { plan: filter(own.plan, condition ? [condition] : []), columns };
  }

  const relation = analyzeCorrelated(right, scope, (parts, frameId) => findLocal(parts, scope, frameId));
  const plan = castColumns(relation, undefined, context);
  if (relation.args.some((arg) => contains(arg, 'Aggregate')))
    throw new SqlError('UNSUPPORTED_EXPR_FOR_OPERATOR', 'A LATERAL subquery cannot aggregate the columns to its left.');
  // It runs once per distinct value of its arguments, not once per row.
  if (!isDeterministicPlan(plan) && !hasOneRowAtMost(left.plan))
    throw new SqlError(
      'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.NON_DETERMINISTIC_LATERAL_SUBQUERIES',
      'A LATERAL subquery must be deterministic, unless it is joined to one row.',
    );
  const added = outputOf(plan).map((column) => newColumn(joinKind === 'left' ? asNullable(column) : column));
  const columns = [...left.columns, ...visibleColumns(relation).map((entry, i) => ({ ...entry, column: added[i] }))];
  return {
    plan: {
      kind: 'LateralJoin',
      inputs: [left.plan],
      joinType: joinKind,
      subquery: {
        kind: 'Subquery',
        mode: 'lateral',
        plan,
        testedCount: 0,
        inputs: relation.args,
        type: BOOLEAN,
        nullable: false,
      },
      columns: added,
      condition: conditionOver(columns) ?? TRUE,
    },
    columns,
  };
}
