import { aggregateFunction } from '../../functions/registry.js';
import { call } from '../../logical/build.js';
import { expressionKey } from '../../logical/canonical.js';
import { type AggregateCall, type Named, named, passed } from '../../logical/expression.js';
import { aggregate, type Plan } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';

/**
 * Before: count(DISTINCT x), sum(y) by k. After: sum(y) by k and x, then count(x) and the sum of sums by k.
 * It applies when all DISTINCT calls have the same arguments and the others roll up.
 */
export function splitDistinctAggregates(plan: Plan): Plan {
  if (plan.kind !== 'Aggregate') return plan;
  const first = plan.aggregates.find(({ expr }) => expr.distinct)?.expr;
  if (!first) return plan;
  const argumentsKey = ({ inputs }: AggregateCall) => `${inputs.map(expressionKey)}`;
  const canSplit = plan.aggregates.every(
    ({ expr }) =>
      isDeterministic(expr) &&
      (expr.distinct
        ? !expr.filtered && argumentsKey(expr) === argumentsKey(first)
        : aggregateFunction(expr.name).rollup),
  );
  if (!canSplit) return plan;
  const args = first.inputs.map((input) => (input.kind === 'Literal' ? undefined : named(input, 'distinct')));
  const groups = [...plan.groups, ...args.filter((arg) => arg !== undefined)];
  if (groups.length === 0) return plan;
  const partials: Named<AggregateCall>[] = [];
  const finals = plan.aggregates.map(({ column, expr }) => {
    if (expr.distinct)
      return {
        column,
        expr: { ...expr, distinct: false, inputs: expr.inputs.map((input, i) => args[i]?.column ?? input) },
      };
    partials.push(named(expr, column.name));
    return { column, expr: call(aggregateFunction(expr.name).rollup!, partials.at(-1)!.column) as AggregateCall };
  });
  return aggregate(
    aggregate(plan.inputs[0], groups, partials),
    plan.groups.map(({ column }) => passed(column)),
    finals,
  );
}
