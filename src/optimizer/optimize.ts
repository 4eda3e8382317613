// The order of the optimizer's work: NORMALIZATION, then cache matching, then OPTIMIZATION.

import type { Plan } from '../logical/plan.js';
import { mapSubqueries } from '../logical/walk.js';
import { type Batch, bottomUp, onExpressions, onWholePlan, runBatches, topDown } from './driver.js';
import { aggregateBeforeExpand } from './rules/aggregate-before-expand.js';
import { decomposeAggregates } from './rules/decompose-aggregates.js';
import { foldConstants } from './rules/fold-constants.js';
import { joinPartitionTotals } from './rules/join-partition-totals.js';
import { mergeProjects } from './rules/merge-projects.js';
import { mergeUnions } from './rules/merge-unions.js';
import { orderJoins } from './rules/order-joins.js';
import { pruneColumns } from './rules/prune-columns.js';
import { pushFilters } from './rules/push-filters.js';
import { simplifyConditions } from './rules/simplify-conditions.js';
import { splitDistinctAggregates } from './rules/split-distinct-aggregates.js';
import { decorrelate } from './subqueries/decorrelate.js';

const SIMPLIFY = onExpressions({ foldConstants, simplifyConditions });

const PUSH_DOWN: Batch = {
  name: 'Push down',
  repeats: true,
  passes: [topDown({ mergeUnions }), topDown({ pushFilters }), bottomUp({ mergeProjects }), SIMPLIFY],
};

/** Gives the form in which plans are matched against the cache. It moves nothing, so a cached subtree stays a subtree. */
export const NORMALIZATION: readonly Batch[] = [
  { name: 'Split aggregates', passes: [bottomUp({ decomposeAggregates }), bottomUp({ aggregateBeforeExpand })] },
  { name: 'Simplify', repeats: true, passes: [SIMPLIFY] },
];

export const OPTIMIZATION: readonly Batch[] = [
  // Filters go down first, so that subqueries are joined to few rows.
  PUSH_DOWN,
  { name: 'Join subqueries', isRequired: true, passes: [onWholePlan({ decorrelate })] },
  PUSH_DOWN,
  { name: 'Choose operators', passes: [bottomUp({ splitDistinctAggregates, joinPartitionTotals })] },
  { name: 'Order joins', passes: [onWholePlan({ orderJoins })] },
  { name: 'Narrow', passes: [onWholePlan({ pruneColumns }), bottomUp({ mergeProjects })] },
];

const REQUIRED = OPTIMIZATION.filter(({ isRequired }) => isRequired);

export const normalize = (plan: Plan): Plan => runBatches(NORMALIZATION, mapSubqueries(plan, normalize));

/** Takes a normalized plan that has been matched, and so has no View nodes. The subqueries that remain come last. */
export function optimize(plan: Plan, isEnabled: boolean): Plan {
  const optimized = runBatches(isEnabled ? OPTIMIZATION : REQUIRED, plan);
  return isEnabled ? mapSubqueries(optimized, (subquery) => optimize(subquery, true)) : optimized;
}
