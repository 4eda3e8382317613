// In Spark, an IN subquery that is used as a value is false where SQL would have NULL. The one exception is copied here:
// in the condition of an outer, semi or anti join, an IN that tests only constants can be NULL.

import { nodesOf, replaceNodes, someNode } from '../core/tree.js';
import { BOOLEAN } from '../core/types.js';
import { call } from '../logical/build.js';
import { isFoldable } from '../logical/evaluate.js';
import { type Expr, FALSE, literal, type Subquery, TRUE } from '../logical/expression.js';
import type { Join, Plan } from '../logical/plan.js';
import { withFreshColumns } from '../logical/walk.js';

/** The columns that a projection below computes without reading a row. */
function constantIdsOf(root: Plan): Set<number> {
  const ids = new Set<number>();
  for (const plan of nodesOf(root).reverse())
    for (const { column, expr } of plan.kind === 'Project' ? plan.items : [])
      if (isConstant(expr, ids)) ids.add(column.id);
  return ids;
}

const isConstant = (expr: Expr, constantIds: ReadonlySet<number>) =>
  isFoldable(replaceNodes(expr, (node) => (node.kind === 'Column' && constantIds.has(node.id) ? TRUE : undefined)));

const isIn = (expr: Expr): expr is Subquery => expr.kind === 'Subquery' && expr.mode === 'in';

/** Neither IN nor NOT IN holds when the answer is unknown. */
const withUnknownResult = (subquery: Subquery) =>
  call(
    'case',
    subquery,
    TRUE,
    call('not', { ...subquery, plan: withFreshColumns(subquery.plan) }),
    FALSE,
    literal(null, BOOLEAN),
  );

export function withUnknownIns(plan: Join): Join {
  if (plan.joinType === 'inner' || !someNode(plan.condition, isIn)) return plan;
  const constantIds = constantIdsOf(plan);
  const condition = replaceNodes(plan.condition, (node) =>
    isIn(node) && node.inputs.every((input) => isConstant(input, constantIds)) ? withUnknownResult(node) : undefined,
  );
  return { ...plan, condition };
}
