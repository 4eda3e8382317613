// Finds the aggregations that a query has twice, as when a CTE is read by the query and by its subquery.
import { someNode } from '../core/tree.js';
import { planKey } from '../logical/canonical.js';
import type { Plan } from '../logical/plan.js';
import { isDeterministicPlan } from '../logical/properties.js';
import { allPlansOf } from '../logical/walk.js';

const isShareable = (plan: Plan) =>
  isDeterministicPlan(plan) && !someNode(plan, ({ kind }) => kind === 'RecursiveReference');

/** Gives each repeated aggregation a key that it shares with its copies. */
export function sharedAggregatesOf(root: Plan): ReadonlyMap<Plan, string> {
  const aggregates = allPlansOf(root).filter(({ kind }) => kind === 'Aggregate');
  if (aggregates.length < 2) return new Map();
  const counts = new Map<string, number>();
  for (const key of aggregates.map(planKey)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return new Map(
    aggregates
      .filter((plan) => counts.get(planKey(plan))! > 1 && isShareable(plan))
      .map((plan) => [plan, planKey(plan)]),
  );
}
