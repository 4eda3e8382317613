import { INT } from '../../core/types.js';
import { aggregateFunction } from '../../functions/registry.js';
import { call } from '../../logical/build.js';
import { expressionKey } from '../../logical/canonical.js';
import {
  type AggregateCall,
  asNullable,
  type Expr,
  literal,
  type Named,
  named,
  newColumn,
  passed,
} from '../../logical/expression.js';
import { type Aggregate, aggregate, type Plan } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';

const argumentsKey = ({ inputs }: AggregateCall) => `${inputs.map(expressionKey)}`;
const isVariable = (expr: Expr) => expr.kind !== 'Literal';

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

/** A copy of each row per set of arguments, in which the other sets are NULL and so are skipped. */
function severalSets(input: Plan, sets: readonly AggregateCall[]): Source {
  const values = sets.map(({ inputs }) => inputs.filter(isVariable));
  const columns = values.map((exprs) => exprs.map(({ type }) => newColumn({ name: 'distinct', type, nullable: true })));
  const copy = newColumn({ name: 'copy', type: INT, nullable: false });
  const projections = sets.map((_, own) => [
    literal(own, INT),
    ...values.flatMap((exprs, i) => exprs.map((expr) => (i === own ? expr : literal(null, expr.type)))),
  ]);
  return {
    plan: { kind: 'Expand', inputs: [input], columns: [copy, ...columns.flat()], projections },
    keys: columns.flat().map(passed),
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

function canSplit({ aggregates }: Aggregate, setCount: number): boolean {
  const skipsNulls = ({ name, overload }: AggregateCall) => !aggregateFunction(name).overloads[overload].seesNulls;
  return aggregates.every(
    ({ expr }) =>
      isDeterministic(expr) &&
      (expr.distinct
        ? !expr.filtered && expr.inputs.some(isVariable) && (setCount === 1 || skipsNulls(expr))
        : aggregateFunction(expr.name).rollup),
  );
}

/** Before: count(DISTINCT x), sum(y) by k. After: sum(y) by k and x, then count(x) and the sum of sums by k. */
export function splitDistinctAggregates(plan: Plan): Plan {
  if (plan.kind !== 'Aggregate') return plan;
  const sets = [
    ...new Map(
      plan.aggregates.filter(({ expr }) => expr.distinct).map(({ expr }) => [argumentsKey(expr), expr]),
    ).values(),
  ];
  if (
    sets.length === 0 ||
    !canSplit(plan, sets.length) ||
    (sets.length > 1 && !plan.groups.every(({ expr }) => isDeterministic(expr)))
  )
    return plan;
  const source = sets.length === 1 ? singleSet(plan.inputs[0], sets[0]) : severalSets(plan.inputs[0], sets);
  const partials: Named<AggregateCall>[] = [];
  const finals = plan.aggregates.map(({ column, expr }) => {
    if (expr.distinct) return { column, expr: { ...expr, distinct: false, inputs: source.valuesOf(expr) } };
    partials.push(named(source.guard(expr), column.name));
    return { column, expr: call(aggregateFunction(expr.name).rollup!, partials.at(-1)!.column) as AggregateCall };
  });
  return aggregate(
    aggregate(source.plan, [...plan.groups, ...source.keys], partials),
    plan.groups.map(({ column }) => passed(column)),
    finals,
  );
}
