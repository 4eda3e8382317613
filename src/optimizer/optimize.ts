// The order of the optimizer's work: a fixed normalization, then cache matching, then the rules that only save time.

import { transformDown, transformUp } from '../core/tree.js';
import type { Expr } from '../logical/expression.js';
import { mapExpressions, type Plan } from '../logical/plan.js';
import { mapSubqueries } from '../logical/walk.js';
import { decomposeAggregates } from './rules/decompose-aggregates.js';
import { foldConstant } from './rules/fold-constants.js';
import { joinPartitionTotals } from './rules/join-partition-totals.js';
import { mergeProjects } from './rules/merge-projects.js';
import { mergeUnions } from './rules/merge-unions.js';
import { orderJoins } from './rules/order-joins.js';
import { pruneColumns } from './rules/prune-columns.js';
import { pushFilters } from './rules/push-filters.js';
import { simplifyCondition } from './rules/simplify-conditions.js';
import { splitDistinctAggregates } from './rules/split-distinct-aggregates.js';
import { decorrelate } from './subqueries/decorrelate.js';

/** Every plan on the way is right, so stopping early only costs speed. */
const MAX_PASSES = 8;

function toFixedPoint(root: Plan, pass: (plan: Plan) => Plan): Plan {
  let plan = root;
  for (let passes = 0, previous: Plan | undefined; passes < MAX_PASSES && plan !== previous; passes++)
    [previous, plan] = [plan, pass(plan)];
  return plan;
}

/** The expressions that a pass has left as they were. Later passes need not look at them again. */
const settled = new WeakSet<Expr>();

function simplified(expr: Expr): Expr {
  if (expr.kind === 'Column' || settled.has(expr)) return expr;
  const result = transformUp<Expr>(expr, (node) => simplifyCondition(foldConstant(node)));
  if (result === expr) settled.add(expr);
  return result;
}

const simplifyExpressions = (plan: Plan) => mapExpressions(plan, simplified);

/** The form in which plans are matched against the cache. It moves nothing, so a cached subtree stays a subtree. */
export function normalize(root: Plan): Plan {
  const decomposed = transformUp(mapSubqueries(root, normalize), decomposeAggregates);
  return toFixedPoint(decomposed, (plan) => transformUp(plan, simplifyExpressions));
}

const pushDown = (root: Plan) =>
  toFixedPoint(root, (plan) =>
    transformUp(transformDown(transformDown(plan, mergeUnions), pushFilters), (node) =>
      simplifyExpressions(mergeProjects(node)),
    ),
  );

function improve(root: Plan): Plan {
  const ordered = orderJoins(transformUp(pushDown(root), (plan) => joinPartitionTotals(splitDistinctAggregates(plan))));
  return mapSubqueries(transformUp(pruneColumns(ordered), mergeProjects), improve);
}

/** Takes a normalized plan that has been matched, and so has no View nodes. Filters go down first, so that subqueries are joined to few rows. */
export const optimize = (plan: Plan, isEnabled: boolean): Plan =>
  isEnabled ? improve(decorrelate(pushDown(plan))) : decorrelate(plan);
