import { INT } from '../../core/types.js';
import { aggregateFunction } from '../../functions/registry.js';
import { rollsUp, rollsUpInAnyOrder, rollupOf } from '../../logical/aggregates.js';
import { call } from '../../logical/build.js';
import { expressionKey } from '../../logical/canonical.js';
import {
  type AggregateCall,
  argumentsOf,
  asNullable,
  type Expr,
  literal,
  type Named,
  named,
  newColumn,
  passed,
} from '../../logical/expression.js';
import { aggregate, type Plan } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';

const argumentsKey = ({ inputs }: AggregateCall) => `${inputs.map(expressionKey)}`;
const isVariable = (expr: Expr) => expr.kind !== 'Literal';
const skipsNulls = ({ name, overload }: AggregateCall) => !aggregateFunction(name).overloads[overload].seesNulls;

/** What the first aggregation reads. `valuesOf` gives the inputs of a DISTINCT call, and `guard` keeps other calls to one copy of each row. */
type Source = Readonly<{
  plan: Plan;
  keys: readonly Named[];
  valuesOf(distinct: AggregateCall): Expr[];
  guard(other: AggregateCall): AggregateCall;
}>;

const withValues = ({ inputs }: AggregateCall, values: readonly Expr[]) => {
  const remaining = [...values];
  return inputs.map((input) => (isVariable(input) ? remaining.shift()! : input));
};

function singleSet(input: Plan, set: AggregateCall): Source {
  const keys = set.inputs.filter(isVariable).map((expr) => named(expr, 'distinct'));
  return {
    plan: input,
    keys,
    valuesOf: (distinct) =>
      withValues(
        distinct,
        keys.map(({ column }) => column),
      ),
    guard: (other) => other,
  };
}

/**
 * A copy of each row per set of arguments, in which the other sets are NULL and so are skipped. The aggregates without
 * DISTINCT take the first copy. With `hasPlainCopy` that has no set, so that they see each group whole and in order.
 */
function severalSets(input: Plan, sets: readonly AggregateCall[], hasPlainCopy: boolean): Source {
  const values = sets.map(({ inputs }) => inputs.filter(isVariable));
  const columns = values.map((exprs) => exprs.map(({ type }) => newColumn({ name: 'distinct', type, nullable: true })));
  const copy = newColumn({ name: 'copy', type: INT, nullable: false });
  const copies = [...(hasPlainCopy ? [-1] : []), ...sets.keys()];
  const projections = copies.map((own, number) => [
    literal(number, INT),
    ...values.flatMap((exprs, i) => exprs.map((expr) => (i === own ? expr : literal(null, expr.type)))),
  ]);
  return {
    plan: { kind: 'Expand', inputs: [input], columns: [copy, ...columns.flat()], projections },
    keys: [...columns.flat(), ...(hasPlainCopy ? [copy] : [])].map(passed),
    valuesOf: (distinct) =>
      withValues(
        distinct,
        columns[sets.findIndex((set) => argumentsKey(set) === argumentsKey(distinct))].map(asNullable),
      ),
    guard(other) {
      const isFirst = call('=', copy, literal(0, INT));
      return {
        ...other,
        filtered: true,
        inputs: other.filtered
          ? other.inputs.with(-1, call('and', isFirst, other.inputs.at(-1)!))
          : [...other.inputs, isFirst],
      };
    },
  };
}

/** An aggregate that skips NULLs needs no FILTER when its arguments are NULL in the rows that the filter rejects. */
function withoutFilter(distinct: AggregateCall): AggregateCall {
  if (!distinct.filtered || !skipsNulls(distinct)) return distinct;
  const guarded = (arg: Expr) => call('case', distinct.inputs.at(-1)!, arg, literal(null, arg.type));
  const inputs = argumentsOf(distinct).map((arg) => (isVariable(arg) ? guarded(arg) : arg));
  return inputs.some(isVariable) ? { ...distinct, filtered: false, inputs } : distinct;
}

/** Before: count(DISTINCT x), sum(y) by k. After: sum(y) by k and x, then count(x) and the sum of sums by k. */
export function splitDistinctAggregates(plan: Plan): Plan {
  if (plan.kind !== 'Aggregate' || !plan.aggregates.some(({ expr }) => expr.distinct)) return plan;
  const calls = plan.aggregates.map(({ expr }) => (expr.distinct ? withoutFilter(expr) : expr));
  const distincts = calls.filter(({ distinct }) => distinct);
  const others = calls.filter(({ distinct }) => !distinct);
  const sets = [...new Map(distincts.map((expr) => [argumentsKey(expr), expr])).values()];
  const hasPlainCopy = !others.every(rollsUpInAnyOrder);
  const copiesRows = sets.length > 1 || hasPlainCopy;
  const applies =
    calls.every(isDeterministic) &&
    others.every(rollsUp) &&
    distincts.every((expr) => !expr.filtered && expr.inputs.some(isVariable) && (!copiesRows || skipsNulls(expr))) &&
    (!copiesRows || plan.groups.every(({ expr }) => isDeterministic(expr)));
  if (!applies) return plan;
  const source = copiesRows ? severalSets(plan.inputs[0], sets, hasPlainCopy) : singleSet(plan.inputs[0], sets[0]);
  const partials: Named<AggregateCall>[] = [];
  const finals = plan.aggregates.map(({ column }, i) => {
    const expr = calls[i];
    if (expr.distinct) return { column, expr: { ...expr, distinct: false, inputs: source.valuesOf(expr) } };
    partials.push(named(source.guard(expr), column.name));
    return { column, expr: rollupOf(expr, partials.at(-1)!.column) };
  });
  return aggregate(
    aggregate(source.plan, [...plan.groups, ...source.keys], partials),
    plan.groups.map(({ column }) => passed(column)),
    finals,
  );
}
