import { replaceNodes } from '../../core/tree.js';
import { decomposed, rollsUp } from '../../logical/aggregates.js';
import { expressionKey } from '../../logical/canonical.js';
import type { AggregateCall, Expr, Named } from '../../logical/expression.js';
import { named, passed } from '../../logical/expression.js';
import type { Plan } from '../../logical/plan.js';
import { aggregate, project } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';

function withParts(plan: Plan, isChosen: (call: AggregateCall) => boolean): Plan {
  if (plan.kind !== 'Aggregate') return plan;
  const wholes = plan.aggregates.map(({ expr }) =>
    isChosen(expr) && isDeterministic(expr) ? decomposed(expr) : undefined,
  );
  if (wholes.every((whole) => !whole)) return plan;
  const parts = new Map<string, Named<AggregateCall>>();
  const columnFor = (part: AggregateCall): Expr => {
    const key = expressionKey(part);
    if (!parts.has(key)) parts.set(key, named(part, part.name.replace('$', '')));
    return parts.get(key)!.column;
  };
  const results = plan.aggregates.map(({ column, expr }, i) => ({
    column,
    expr: replaceNodes(wholes[i] ?? expr, (node) => (node.kind === 'Aggregate' ? columnFor(node) : undefined)),
  }));
  return project(aggregate(plan.inputs[0], plan.groups, [...parts.values()]), [
    ...plan.groups.map(({ column }) => passed(column)),
    ...results,
  ]);
}

/**
 * Before: avg(x). After: sum(x) / count(x), whose parts run in parallel, are shared, and roll up from a cache.
 * An aggregate with a rollup of its own stays whole, since it can be answered from its own cached results.
 */
export const decomposeAggregates = (plan: Plan): Plan => withParts(plan, (call) => !rollsUp(call));

/** After matching, also decomposes those, and the aggregates that splitting has freed of their DISTINCT. */
export const decomposeRemainingAggregates = (plan: Plan): Plan => withParts(plan, () => true);
