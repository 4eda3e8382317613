// Which columns of each node the nodes above it read.
import { transformDown } from '../core/tree.js';
import { type Column, columnsIn, idsOf } from '../logical/expression.js';
import { expressionsOf, outputOf, type Plan } from '../logical/plan.js';

export type Needs = (column: Column) => boolean;

/** Other nodes take all the columns of their inputs, by position. */
const READING_BY_NAME = new Set<Plan['kind']>([
  'Project',
  'Filter',
  'Join',
  'Aggregate',
  'Sort',
  'Limit',
  'Window',
  'Expand',
  'Generate',
]);

export function withoutUnneeded(plan: Plan, isNeeded: Needs): Plan {
  if (plan.kind === 'Project' && !outputOf(plan).every(isNeeded))
    return { ...plan, items: plan.items.filter(({ column }) => isNeeded(column)) };
  return plan.kind === 'Aggregate' && !outputOf(plan).every(isNeeded)
    ? { ...plan, aggregates: plan.aggregates.filter(({ column }) => isNeeded(column)) }
    : plan;
}

/**
 * Rewrites a plan from the top, and removes its View nodes. A replacement may leave out the columns that are not needed.
 * Unlike column pruning, it leaves the leaves whole, so that their keys stay as they are.
 */
export function rewriteByNeed(
  root: Plan,
  rootNeeds: readonly Column[],
  replace: (plan: Plan, isNeeded: Needs) => Plan | undefined,
): Plan {
  // Sibling subtrees share no ids, so on the way down one set holds all that the ancestors of a node need.
  const needed = idsOf(rootNeeds);
  const isNeeded = ({ id }: Column) => needed.has(id);
  const visit = (plan: Plan): Plan => {
    const replacement = replace(plan, isNeeded);
    if (!replacement && plan.kind === 'View') return visit(plan.inputs[0]);
    const result = replacement ?? withoutUnneeded(plan, isNeeded);
    for (const { id } of columnsIn(expressionsOf(result))) needed.add(id);
    if (!READING_BY_NAME.has(result.kind)) for (const { id } of result.inputs.flatMap(outputOf)) needed.add(id);
    return result;
  };
  return transformDown(root, visit);
}
