import { rollsUpInAnyOrder, rollupOf } from '../../logical/aggregates.js';
import { expressionKey, uniqueExpressions } from '../../logical/canonical.js';
import { type AggregateCall, idsOf, named, passed, readsOnly } from '../../logical/expression.js';
import { aggregate, mapExpressions, outputIdsOf, type Plan } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';

/**
 * Before: Aggregate(Expand(x)). After: Aggregate(Expand(Aggregate(x))), where the inner one groups by all keys, so
 * that groups are multiplied rather than rows. It applies when all aggregates roll up in any order.
 */
export function aggregateBeforeExpand(plan: Plan): Plan {
  if (plan.kind !== 'Aggregate') return plan;
  const [expand] = plan.inputs;
  if (expand.kind !== 'Expand' || expand.inputs[0].kind === 'Aggregate') return plan;
  const inputIds = outputIdsOf(expand.inputs[0]);
  const keyIds = idsOf(expand.columns);
  const keys = uniqueExpressions(expand.projections.flat().filter(({ kind }) => kind !== 'Literal'));
  const canPrecede = (expr: AggregateCall) =>
    rollsUpInAnyOrder(expr) && readsOnly(expr, inputIds) && isDeterministic(expr);
  const applies =
    keys.length > 0 &&
    keys.every(isDeterministic) &&
    plan.groups.every(({ expr }) => readsOnly(expr, keyIds)) &&
    plan.aggregates.every(({ expr }) => canPrecede(expr));
  if (!applies) return plan;
  const groups = new Map(
    keys.map((key) => [expressionKey(key), key.kind === 'Column' ? passed(key) : named(key, 'group')]),
  );
  const partials = plan.aggregates.map(({ column, expr }) => named(expr, column.name));
  const inputs = [aggregate(expand.inputs[0], [...groups.values()], partials)];
  return aggregate(
    mapExpressions({ ...expand, inputs }, (expr) => groups.get(expressionKey(expr))?.column ?? expr),
    plan.groups,
    plan.aggregates.map(({ column, expr }, i) => ({
      column,
      expr: rollupOf(expr, partials[i].column),
    })),
  );
}
