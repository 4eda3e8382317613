// The order of the optimizer's work: NORMALIZATION, then cache matching, then OPTIMIZATION.

import { someNode, transformUp } from '../core/tree.js';
import type { SharedPlan } from '../logical/plan.js';
import { type Plan, project } from '../logical/plan.js';
import { mapSubqueries } from '../logical/walk.js';
import { bottomUp, onExpressions, onWholePlan, type RuleBatch, runBatches, topDown } from './driver.js';
import { aggregateBeforeExpand } from './rules/aggregate-before-expand.js';
import { aggregateBeforeJoin } from './rules/aggregate-before-join.js';
import { decomposeAggregates, decomposeRemainingAggregates } from './rules/decompose-aggregates.js';
import { deferFailingItems } from './rules/defer-failing-items.js';
import { foldConstants } from './rules/fold-constants.js';
import { guardFailingCode } from './rules/guard-failing-code.js';
import { joinPartitionTotals } from './rules/join-partition-totals.js';
import { mergeDistincts } from './rules/merge-distincts.js';
import { mergeProjects } from './rules/merge-projects.js';
import { mergeUnions } from './rules/merge-unions.js';
import { orderJoins } from './rules/order-joins.js';
import { pruneColumns } from './rules/prune-columns.js';
import { pruneEmptyPlans } from './rules/prune-empty-plans.js';
import { pruneNestedFields } from './rules/prune-nested-fields.js';
import { pushFilters } from './rules/push-filters.js';
import { shareSubplans } from './rules/share-subplans.js';
import { simplifyConditions } from './rules/simplify-conditions.js';
import { splitDistinctAggregates } from './rules/split-distinct-aggregates.js';
import { decorrelate } from './subqueries/decorrelate.js';

const SIMPLIFY = onExpressions({ foldConstants, simplifyConditions });

const PUSH_DOWN: RuleBatch = {
  name: 'Push down',
  repeats: true,
  passes: [
    topDown({ mergeDistincts, mergeUnions, pushFilters }),
    bottomUp({ pruneEmptyPlans, mergeProjects }),
    SIMPLIFY,
  ],
};

const NARROW: RuleBatch = { name: 'Narrow', passes: [onWholePlan({ pruneColumns }), bottomUp({ mergeProjects })] };

const SIMPLIFICATION: RuleBatch = { name: 'Simplify', repeats: true, passes: [SIMPLIFY] };

/** Gives the form in which plans are matched against the cache. It moves nothing, so a cached subtree stays a subtree. */
export const NORMALIZATION: readonly RuleBatch[] = [
  { name: 'Split aggregates', passes: [bottomUp({ decomposeAggregates }), bottomUp({ aggregateBeforeExpand })] },
  SIMPLIFICATION,
];

const PLACE_FILTERS: readonly RuleBatch[] = [
  // Filters go down first, so that subqueries are joined to few rows.
  PUSH_DOWN,
  { name: 'Join subqueries', isRequired: true, passes: [onWholePlan({ decorrelate })] },
  PUSH_DOWN,
];

/** It looks at a query and its subqueries together. */
const SHARE: RuleBatch = { name: 'Share', passes: [onWholePlan({ shareSubplans })] };

const CHOOSE_STEPS: readonly RuleBatch[] = [
  {
    name: 'Choose operators',
    passes: [bottomUp({ splitDistinctAggregates, joinPartitionTotals }), bottomUp({ decomposeRemainingAggregates })],
  },
  { name: 'Order joins', passes: [onWholePlan({ orderJoins })] },
  NARROW,
  // This puts projections between joins, which would keep them from being ordered.
  { name: 'Defer', passes: [bottomUp({ deferFailingItems })] },
  NARROW,
  // Guards come after all else that moves, so that they stay where they are put and have no say in the order of joins.
  { name: 'Guard', passes: [onWholePlan({ guardFailingCode })] },
  { name: 'Group early', passes: [bottomUp({ aggregateBeforeJoin })] },
  { name: 'Narrow scans', passes: [onWholePlan({ pruneNestedFields })] },
];

export const OPTIMIZATION: readonly RuleBatch[] = [...PLACE_FILTERS, SHARE, ...CHOOSE_STEPS];

const REQUIRED = OPTIMIZATION.filter(({ isRequired }) => isRequired);

export const normalize = (plan: Plan): Plan => runBatches(NORMALIZATION, mapSubqueries(plan, normalize));

/** The part of `normalize` that leaves aggregates whole. */
export const simplify = (plan: Plan): Plan => runBatches([SIMPLIFICATION], mapSubqueries(plan, simplify));

function placeFilters(plan: Plan): Plan {
  // EXISTS reads no column of its subquery.
  return mapSubqueries(runBatches(PLACE_FILTERS, plan), (subquery, { mode }) =>
    placeFilters(mode === 'exists' ? project(subquery, []) : subquery),
  );
}

/** Shared plans come first, since the order of joins rests on their sizes. `done` has those that are finished. */
function chooseSteps(root: Plan, done: Map<string, SharedPlan>): Plan {
  const finishShared = (plan: Plan): Plan => {
    if (plan.kind !== 'SharedScan') return plan;
    const { key } = plan.shared;
    if (!done.has(key)) done.set(key, { key, plan: chooseSteps(plan.shared.plan, done) });
    return { ...plan, shared: done.get(key)! };
  };
  const ready = someNode(root, ({ kind }) => kind === 'SharedScan') ? transformUp(root, finishShared) : root;
  return mapSubqueries(runBatches(CHOOSE_STEPS, ready), (subquery) => chooseSteps(subquery, done));
}

/** Takes a normalized plan that has been matched, and so has no View nodes. */
export function optimize(plan: Plan, isEnabled: boolean): Plan {
  if (!isEnabled) return runBatches(REQUIRED, plan);
  return chooseSteps(runBatches([SHARE], placeFilters(plan)), new Map());
}
