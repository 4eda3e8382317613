// Turns a plan that depends on arguments into one that gives its rows for all argument values at once, each row
// tagged with its values (after Neumann and Kemper, "Unnesting Arbitrary Queries", 2015).

import { SqlError } from '../../core/errors.js';
import { holdsMaps, INT, isFloating, isNested } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { aggregateFunction } from '../../functions/registry.js';
import { call } from '../../logical/build.js';
import { boundCall } from '../../logical/evaluate.js';
import {
  type AggregateCall,
  allOf,
  argumentsOf,
  asNullable,
  bindArguments,
  type Column,
  conjunctsOf,
  contains,
  type Expr,
  isCall,
  literal,
  type Named,
  named,
  newColumn,
  passed,
  TRUE,
} from '../../logical/expression.js';
import {
  type Aggregate,
  aggregate,
  filter,
  type Join,
  join,
  keepColumns,
  type Limit,
  mapExpressions,
  outputOf,
  type Plan,
  project,
  type Window,
  withItems,
} from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';
import { isCorrelated } from '../../logical/walk.js';
import { withRowNumbers } from '../../logical/windows.js';

/** `keys` has a column per argument. Rows with values that no argument takes may be there too. */
export type Tagged = Readonly<{ plan: Plan; keys: readonly Column[] }>;

/** Makes a fresh plan of the distinct values of the arguments. */
export type ArgumentDomain = Readonly<{ argumentCount: number; create(): Tagged }>;

export function keysMatch(left: readonly Expr[], right: readonly Expr[]): Expr[] {
  if (left.some(({ type }) => holdsMaps(type)))
    throw new SqlError(
      'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE',
      'This subquery cannot use a whole map of the outer query.',
    );
  return left.map((key, i) => call(key.nullable && right[i].nullable ? '<=>' : '=', key, right[i]));
}

/** Where the filter equates every argument with a value of the row, those values are the tags, and no domain is needed. */
function tagByEqualities(input: Plan, conditions: readonly Expr[], argumentCount: number): Tagged | undefined {
  if (!conditions.every(isDeterministic)) return undefined;
  const used = new Set<Expr>();
  const values = Array.from({ length: argumentCount }, (_, index) => {
    for (const condition of conditions.filter((candidate) => isCall(candidate, '='))) {
      const side = condition.inputs.findIndex((operand) => operand.kind === 'Outer' && operand.index === index);
      const value = condition.inputs[1 - side];
      if (side < 0 || contains(value, 'Outer')) continue;
      // Equal doubles may differ in sign.
      if (isFloating(value.type) || isNested(value.type)) continue;
      used.add(condition);
      return value;
    }
    return undefined;
  });
  if (!values.every((value) => value !== undefined)) return undefined;
  const tests = conditions.map((condition) =>
    used.has(condition)
      ? call('isnotnull', bindArguments(condition, values).inputs[0])
      : bindArguments(condition, values),
  );
  const items = values.map((expr) => ({ expr, column: newColumn({ name: 'key', type: expr.type, nullable: false }) }));
  return { plan: withItems(filter(input, tests), items), keys: items.map(({ column }) => column) };
}

const emptyResult = (expr: AggregateCall) =>
  aggregateFunction(expr.name)
    .overloads[expr.overload].bind(boundCall(expr, argumentsOf(expr)))()
    .result();

/**
 * An aggregate without groups, grouped by the tags. Values that have no rows get no group, so after a left join to it,
 * `results` give each aggregate's result, which for no rows is not always NULL.
 */
export function groupByTags(plan: Aggregate, domain: ArgumentDomain): Tagged & Readonly<{ results: Named[] }> {
  const { plan: input, keys } = unnest(plan.inputs[0], domain);
  const aggregates = plan.aggregates.map(({ column, expr }) =>
    named(bindArguments(expr, keys) as AggregateCall, column.name),
  );
  const isPresent = named(TRUE, 'present');
  const results = plan.aggregates.map(({ column, expr }, i) => {
    const value = asNullable(aggregates[i].column);
    const whenEmpty = emptyResult(expr);
    return {
      column,
      expr:
        whenEmpty === null ? value : call('case', asNullable(isPresent.column), value, literal(whenEmpty, expr.type)),
    };
  });
  return { plan: withItems(aggregate(input, keys.map(passed), aggregates), [isPresent]), keys, results };
}

function unnestJoin(plan: Join, domain: ArgumentDomain): Tagged {
  const { joinType, inputs } = plan;
  const [isLeftCorrelated, isRightCorrelated] = inputs.map(isCorrelated);
  const tagsRight = isRightCorrelated || joinType === 'right' || joinType === 'full';
  const tagsLeft = isLeftCorrelated || !tagsRight || (joinType !== 'inner' && joinType !== 'right');
  const left = tagsLeft ? unnest(inputs[0], domain) : undefined;
  const right = tagsRight ? unnest(inputs[1], domain) : undefined;
  const { keys } = (joinType === 'right' ? right : (left ?? right))!;
  const condition = allOf([
    ...(left && right ? keysMatch(left.keys, right.keys) : []),
    bindArguments(plan.condition, keys),
  ]);
  const joined = { ...plan, inputs: [left?.plan ?? inputs[0], right?.plan ?? inputs[1]], condition };
  if (joinType !== 'full') return { plan: joined, keys };
  const merged = keys.map((key, i) => named(call('coalesce', asNullable(key), asNullable(right!.keys[i])), 'key'));
  return { plan: withItems(joined, merged), keys: merged.map(({ column }) => column) };
}

const partitionedBy = (plan: Window, keys: readonly Column[]): Window => ({
  ...plan,
  items: plan.items.map(({ column, expr }) => ({
    column,
    expr: {
      ...expr,
      inputs: expr.inputs.toSpliced(expr.argumentCount, 0, ...keys),
      partitionCount: expr.partitionCount + keys.length,
    },
  })),
});

/** Numbers the rows of each tag. Window's sort is stable, so they keep the order of any Sort below. */
function unnestLimit({ inputs, limit, offset }: Limit, domain: ArgumentDomain): Tagged {
  const { plan, keys } = unnest(inputs[0], domain);
  const [numbered, number] = withRowNumbers(plan, keys, []);
  const bound = (value: number) => literal(Math.min(value, MAX_INT), INT);
  return {
    plan: filter(numbered, [call('>', number, bound(offset)), call('<=', number, bound(offset + limit))]),
    keys,
  };
}

export function unnest(plan: Plan, domain: ArgumentDomain): Tagged {
  if (!isCorrelated(plan)) {
    const values = domain.create();
    return { plan: join('inner', plan, values.plan, []), keys: values.keys };
  }
  const rebuilt = (rebuild: (bound: Plan, keys: readonly Column[]) => Plan = (bound) => bound): Tagged => {
    const { plan: input, keys } = unnest(plan.inputs[0], domain);
    return {
      plan: rebuild(
        mapExpressions({ ...plan, inputs: [input] }, (expr) => bindArguments(expr, keys)),
        keys,
      ),
      keys,
    };
  };
  switch (plan.kind) {
    case 'Filter':
      return (
        (isCorrelated(plan.inputs[0])
          ? undefined
          : tagByEqualities(plan.inputs[0], conjunctsOf(plan.condition), domain.argumentCount)) ?? rebuilt()
      );
    case 'Sort':
    case 'Repartition':
    case 'Expand':
    case 'Generate':
      return rebuilt();
    case 'Window':
      return rebuilt((bound, keys) => partitionedBy(bound as Window, keys));
    case 'Limit':
      return unnestLimit(plan, domain);
    case 'Project':
      return rebuilt((bound, keys) => project(bound.inputs[0], [...(bound as typeof plan).items, ...keys.map(passed)]));
    case 'Join':
      return unnestJoin(plan, domain);
    case 'Aggregate': {
      if (plan.groups.length > 0)
        return rebuilt((bound, keys) =>
          aggregate(
            bound.inputs[0],
            [...(bound as Aggregate).groups, ...keys.map(passed)],
            (bound as Aggregate).aggregates,
          ),
        );
      const values = domain.create();
      const grouped = groupByTags(plan, domain);
      return {
        plan: project(join('left', values.plan, grouped.plan, keysMatch(values.keys, grouped.keys)), [
          ...grouped.results,
          ...values.keys.map(passed),
        ]),
        keys: values.keys,
      };
    }
    case 'Union': {
      const parts = plan.inputs.map((input) => unnest(input, domain));
      const keys = parts[0].keys.map((key) => newColumn(asNullable(key)));
      const inputs = parts.map((part, i) => keepColumns(part.plan, [...outputOf(plan.inputs[i]), ...part.keys]));
      return { plan: { ...plan, inputs, output: [...plan.output, ...keys] }, keys };
    }
    default:
      throw new SqlError(
        'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED',
        `A subquery cannot use outer columns below its ${plan.kind.toUpperCase()}.`,
      );
  }
}
