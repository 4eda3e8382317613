import { isIntegral, isText } from '../core/types.js';
import { aggregateFunction } from '../functions/registry.js';
import { asKey, call } from '../logical/build.js';
import { expressionKey } from '../logical/canonical.js';
import {
  type AggregateCall,
  type Column,
  type Expr,
  idsOf,
  isPassed,
  literal,
  type Named,
  named,
  passed,
} from '../logical/expression.js';
import type { Aggregate } from '../logical/plan.js';
import { isDeterministic } from '../logical/properties.js';
import { estimateOf } from '../optimizer/estimates.js';
import { exchange, planProject } from './basic-nodes.js';
import type { HashAggregate, PhysicalPlan } from './plan.js';

const MIN_SPREADING_SHARE = 0.05;

/** An aggregate that skips NULLs needs no FILTER when the rows that it rejects are NULL. */
function inlineFilter(aggregate: AggregateCall): AggregateCall {
  const { inputs, name, overload, filtered } = aggregate;
  if (!filtered || aggregateFunction(name).overloads[overload].seesNulls) return aggregate;
  const guarded = inputs
    .slice(0, -1)
    .map((input, i) =>
      i > 0 && input.kind === 'Literal' ? input : call('case', inputs.at(-1)!, input, literal(null, input.type)),
    );
  return { ...aggregate, filtered: false, inputs: guarded };
}

/** Whole batches of one grouping set or DISTINCT argument are faster to aggregate than interleaved rows. */
function withUnorderedCopies(plan: PhysicalPlan): PhysicalPlan {
  if (
    plan.kind === 'Project' &&
    plan.inputs[0].kind === 'Expand' &&
    plan.items.every(({ expr }) => isDeterministic(expr))
  )
    return { ...plan, inputs: [withUnorderedCopies(plan.inputs[0])] };
  return plan.kind === 'Expand' ? { ...plan, isUnordered: true } : plan;
}

/** A key with many integer values spreads the groups by itself, and spares the hashing of text. */
function spreadingKeys({ groups, inputs }: Aggregate): Column[] {
  const spreads = ({ expr }: Named) => {
    const { domains, rowCount } = estimateOf(inputs[0]);
    const domain = expr.kind === 'Column' && isIntegral(expr.type) ? domains.get(expr.id) : undefined;
    return domain?.range !== undefined && domain.distinctCount >= rowCount * MIN_SPREADING_SHARE;
  };
  const hasText = groups.some(({ column }) => isText(column.type));
  return (hasText && groups.some(spreads) ? groups.filter(({ column }) => !isText(column.type)) : groups).map(
    ({ column }) => column,
  );
}

export function planAggregate(plan: Aggregate, input: PhysicalPlan): PhysicalPlan {
  const keys = plan.groups.map(({ column, expr }) => ({ column, expr: asKey(expr) }));
  const keyIds = idsOf(keys.map(({ column }) => column));
  const passedKeyIds = idsOf(keys.filter(isPassed).map(({ column }) => column));
  const args = new Map<string, Named>();
  const columnFor = (expr: Expr): Expr => {
    if (expr.kind === 'Literal' || (expr.kind === 'Column' && passedKeyIds.has(expr.id))) return expr;
    // A key that is a double keeps its id when its zeros are normalized, so its values as they are need another.
    const mayPass = expr.kind === 'Column' && !keyIds.has(expr.id);
    const key = expressionKey(expr);
    if (!args.has(key)) args.set(key, mayPass ? passed(expr) : named(expr, 'argument'));
    return args.get(key)!.column;
  };
  const aggregates = plan.aggregates.map(({ column, expr }) => {
    const unfiltered = inlineFilter(expr);
    const inputs = unfiltered.inputs.map((input) =>
      columnFor(expr.distinct && input.kind !== 'Literal' ? asKey(input) : input),
    );
    return { column, expr: { ...unfiltered, inputs } };
  });
  const ignoresOrder = aggregates.every(({ expr }) => !expr.distinct && aggregateFunction(expr.name).rollup);
  const source = planProject(ignoresOrder ? withUnorderedCopies(input) : input, [...keys, ...args.values()]);
  const groups = plan.groups.map(({ column }) => column);
  const node = (from: PhysicalPlan, items: HashAggregate['aggregates'], isPartial: boolean): PhysicalPlan => ({
    kind: 'HashAggregate',
    inputs: [from],
    output: [...groups, ...items.map(({ column }) => column)],
    isPartial,
    groups,
    aggregates: items,
  });
  if (!ignoresOrder) return node(exchange(source, groups), aggregates, false);
  const partials = aggregates.map(({ column, expr }) => named(expr, column.name));
  const finals = aggregates.map(({ column, expr }, i) => ({
    column,
    expr: call(aggregateFunction(expr.name).rollup!, partials[i].column) as AggregateCall,
  }));
  return node(exchange(node(source, partials, true), spreadingKeys(plan)), finals, false);
}
