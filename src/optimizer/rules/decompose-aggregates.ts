import { replaceNodes } from '../../core/tree.js';
import { aggregateFunction } from '../../functions/registry.js';
import { builderFor } from '../../logical/build.js';
import { expressionKey } from '../../logical/canonical.js';
import { type AggregateCall, argumentsOf, type Expr, type Named, named, passed } from '../../logical/expression.js';
import { aggregate, type Plan, project } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';

/** Before: avg(x). After: sum(x) / count(x), whose parts run in parallel, are shared, and roll up from a cache. */
export function decomposeAggregates(plan: Plan): Plan {
  if (plan.kind !== 'Aggregate') return plan;
  const decomposerOf = (expr: AggregateCall) =>
    isDeterministic(expr) ? aggregateFunction(expr.name).overloads[expr.overload].decompose : undefined;
  if (!plan.aggregates.some(({ expr }) => decomposerOf(expr))) return plan;
  const parts = new Map<string, Named<AggregateCall>>();
  const columnFor = (part: AggregateCall): Expr => {
    const key = expressionKey(part);
    if (!parts.has(key)) parts.set(key, named(part, part.name));
    return parts.get(key)!.column;
  };
  const results = plan.aggregates.map(({ column, expr }) => {
    const whole = decomposerOf(expr)?.(
      argumentsOf(expr),
      builderFor(() => expr.zone),
      expr.type,
    );
    const likeOriginal = (part: AggregateCall) => ({
      ...part,
      distinct: expr.distinct,
      filtered: expr.filtered,
      inputs: expr.filtered ? [...part.inputs, expr.inputs.at(-1)!] : part.inputs,
    });
    return {
      column,
      expr: whole
        ? replaceNodes(whole, (node) => (node.kind === 'Aggregate' ? columnFor(likeOriginal(node)) : undefined))
        : columnFor(expr),
    };
  });
  return project(aggregate(plan.inputs[0], plan.groups, [...parts.values()]), [
    ...plan.groups.map(({ column }) => passed(column)),
    ...results,
  ]);
}
