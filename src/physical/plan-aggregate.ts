import { isIntegral, isNumberLike, isText } from '../core/types.js';
import { aggregateFunction } from '../functions/registry.js';
import { rollsUp, rollsUpInAnyOrder, rollupOf } from '../logical/aggregates.js';
import { asKey, call } from '../logical/build.js';
import { expressionKey } from '../logical/canonical.js';
import { constantValue } from '../logical/evaluate.js';
import {
  type AggregateCall,
  argumentsOf,
  type Column,
  type Expr,
  idsOf,
  isLiteral,
  isPassed,
  literal,
  type Named,
  named,
  passed,
} from '../logical/expression.js';
import type { Aggregate } from '../logical/plan.js';
import { canFail, isDeterministic } from '../logical/properties.js';
import { estimateOf } from '../optimizer/estimates.js';
import { exchange, planProject } from './basic-nodes.js';
import type { ExpandExec, HashAggregate, PhysicalPlan } from './plan.js';

const MIN_SPREADING_SHARE = 0.05;

/**
 * An argument that can fail must not run on the rows that a FILTER rejects, so it is NULL there. An aggregate of
 * numbers that skips NULLs then needs no FILTER, and shares its loop with others.
 */
function withGuardedArguments(aggregate: AggregateCall): AggregateCall {
  const { inputs, name, overload, filtered } = aggregate;
  if (!filtered) return aggregate;
  const args = argumentsOf(aggregate);
  const condition = inputs.at(-1)!;
  const guarded = (arg: Expr) => call('case', condition, arg, literal(null, arg.type));
  if (!aggregateFunction(name).overloads[overload].seesNulls && args.every(({ type }) => isNumberLike(type))) {
    const inlined = args.map((arg, i) => (i > 0 && constantValue(arg) !== undefined ? arg : guarded(arg)));
    return { ...aggregate, filtered: false, inputs: inlined };
  }
  return {
    ...aggregate,
    inputs: [...args.map((arg) => (canFail(arg) && constantValue(arg) === undefined ? guarded(arg) : arg)), condition],
  };
}

/** Whether a group has its rows from one copy only, because a key numbers the copies. */
function groupsByCopy({ columns, projections }: ExpandExec, { groups }: Aggregate): boolean {
  const numbersCopies = (i: number) =>
    projections.every((exprs, number) => isLiteral(exprs[i], number)) &&
    groups.some(({ expr }) => expr.kind === 'Column' && expr.id === columns[i].id);
  return columns.some((_, i) => numbersCopies(i));
}

/** Whole batches of one grouping set or DISTINCT argument are faster to aggregate than interleaved rows. */
function withUnorderedCopies(plan: PhysicalPlan, consumer: Aggregate): PhysicalPlan {
  if (
    plan.kind === 'Project' &&
    plan.inputs[0].kind === 'Expand' &&
    plan.items.every(({ expr }) => isDeterministic(expr))
  )
    return { ...plan, inputs: [withUnorderedCopies(plan.inputs[0], consumer)] };
  if (plan.kind !== 'Expand') return plan;
  const ignoresOrder = consumer.aggregates.every(({ expr }) => rollsUpInAnyOrder(expr));
  return ignoresOrder || groupsByCopy(plan, consumer) ? { ...plan, isUnordered: true } : plan;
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
    const guarded = withGuardedArguments(expr);
    const inputs = guarded.inputs.map((input, i) => {
      // An argument that configures the aggregate must stay a constant, even if it was too costly to fold.
      const constant = i > 0 ? constantValue(input) : undefined;
      if (constant !== undefined) return literal(constant, input.type);
      return columnFor(expr.distinct && input.kind !== 'Literal' ? asKey(input) : input);
    });
    return { column, expr: { ...guarded, inputs } };
  });
  const hasPartials = aggregates.every(({ expr }) => rollsUp(expr));
  const source = planProject(hasPartials ? withUnorderedCopies(input, plan) : input, [...keys, ...args.values()]);
  const groups = plan.groups.map(({ column }) => column);
  const node = (from: PhysicalPlan, items: HashAggregate['aggregates'], isPartial: boolean): HashAggregate => ({
    kind: 'HashAggregate',
    inputs: [from],
    output: [...groups, ...items.map(({ column }) => column)],
    isPartial,
    groups,
    aggregates: items,
  });
  if (plan.mayRepeatGroups) return node(source, aggregates, true);
  if (!hasPartials) return node(exchange(source, groups), aggregates, false);
  const partials = aggregates.map(({ column, expr }) => named(expr, column.name));
  const finals = aggregates.map(({ column, expr }, i) => ({
    column,
    expr: rollupOf(expr, partials[i].column),
  }));
  const exchanged = exchange(node(source, partials, true), spreadingKeys(plan));
  return { ...node(exchanged, finals, false), mergesPartials: true };
}
