// Replaces subqueries that depend on the row, and all IN subqueries, by joins.

import { SqlError, unsupported } from '../../core/errors.js';
import { nodesOf, someNode, transformUp } from '../../core/tree.js';
import { BOOLEAN, field } from '../../core/types.js';
import { call } from '../../logical/build.js';
import { computedFirst } from '../../logical/evaluate-once.js';
import {
  type AggregateCall,
  allOf,
  anyOf,
  asNullable,
  bindArguments,
  conjunctsOf,
  contains,
  definitionsOf,
  type Expr,
  isCall,
  literal,
  named,
  newColumn,
  passed,
  readsOnly,
  type Subquery,
  substitute,
  TRUE,
} from '../../logical/expression.js';
import {
  aggregate,
  expressionsOf,
  filter,
  type Join,
  join,
  keepColumns,
  type LateralJoin,
  mapExpressions,
  outputIdsOf,
  outputOf,
  type Plan,
  project,
  withItems,
} from '../../logical/plan.js';
import { canFail, isDeterministic, isReproducible } from '../../logical/properties.js';
import { allPlansOf, isCorrelated, mapSubqueries, subqueriesOf, withFreshColumns } from '../../logical/walk.js';
import { type ArgumentDomain, groupByTags, keysMatch, unnest } from './unnest.js';

/** A subquery as the right side of a join: `conditions` pair its rows with a left row, and `values` are its columns. */
type JoinSide = Readonly<{ plan: Plan; conditions: readonly Expr[]; values: readonly Expr[] }>;

/** Any other subquery runs once, before the query; this one may give another result in each round of a recursion. */
const isInRecursion = ({ plan }: Subquery) => allPlansOf(plan).some(({ kind }) => kind === 'RecursiveReference');
const needsJoin = (expr: Expr): expr is Subquery =>
  expr.kind === 'Subquery' && (expr.inputs.length > 0 || expr.mode === 'lateral' || isInRecursion(expr));
const holdsJoinable = (expr: Expr) => someNode(expr, needsJoin);
const argumentsOf = ({ inputs, testedCount }: Subquery) => inputs.slice(testedCount);

/** The copy of `left` that lists the arguments must give the same rows. A seed sees to that for `rand()` and its relatives. */
function argumentDomainOf(left: Plan, args: readonly Expr[]): ArgumentDomain {
  return {
    argumentCount: args.length,
    create() {
      if (!isReproducible(left))
        throw unsupported(
          'A subquery of this kind over rows that differ each time they are computed, unless they are cached first,',
        );
      const plan = withFreshColumns(
        aggregate(
          left,
          args.map((arg) => named(arg, 'key')),
          [],
        ),
      );
      return { plan, keys: outputOf(plan) };
    },
  };
}

/** Lifts the uses of arguments out of a plan that has them only in its topmost filters and projections. */
function pullUp(plan: Plan): JoinSide | undefined {
  if (!isCorrelated(plan)) return { plan, conditions: [], values: outputOf(plan) };
  const side =
    plan.kind === 'Filter' || plan.kind === 'Project' || plan.kind === 'Sort' ? pullUp(plan.inputs[0]) : undefined;
  if (!side || !expressionsOf(plan).every(isDeterministic)) return undefined;
  const definitions = new Map(outputOf(plan.inputs[0]).map(({ id }, i) => [id, side.values[i]]));
  const exprs = expressionsOf(plan).map((expr) => substitute(expr, definitions));
  if (plan.kind !== 'Filter') return plan.kind === 'Project' ? { ...side, values: exprs } : side;
  // The others stay, or the join would hold the rows that they reject, such as a whole cross product.
  const isLifted = (test: Expr) => contains(test, 'Outer') || contains(test, 'Subquery') || canFail(test);
  const tests = conjunctsOf(exprs[0]);
  return {
    ...side,
    plan: filter(
      side.plan,
      tests.filter((test) => !isLifted(test)),
    ),
    conditions: [...side.conditions, ...tests.filter(isLifted)],
  };
}

function sideOf(left: Plan, subquery: Subquery): JoinSide {
  const args = argumentsOf(subquery);
  let plan = withFreshColumns(subquery.plan);
  while (subquery.mode === 'exists' && plan.kind === 'Limit' && plan.limit > 0 && plan.offset === 0)
    plan = plan.inputs[0];
  const pulled = pullUp(plan);
  const bind = (expr: Expr) => bindArguments(expr, args);
  if (pulled) return { plan: pulled.plan, conditions: pulled.conditions.map(bind), values: pulled.values.map(bind) };
  const tagged = unnest(plan, argumentDomainOf(left, args));
  return { plan: tagged.plan, conditions: keysMatch(args, tagged.keys), values: outputOf(plan) };
}

const equalities = (subquery: Subquery, { values }: JoinSide) =>
  subquery.inputs.slice(0, subquery.testedCount).map((tested, i) => call('=', tested, values[i]));

/** A plan with a subquery joined on, and the subquery's value in terms of that plan. */
type Attached = readonly [plan: Plan, value: Expr];

function attachScalar(left: Plan, subquery: Subquery): Attached {
  const args = argumentsOf(subquery);
  let plan = withFreshColumns(subquery.plan);
  let value: Expr = outputOf(plan)[0];
  for (; plan.kind === 'Project' && expressionsOf(plan).every(isDeterministic); plan = plan.inputs[0])
    value = substitute(value, definitionsOf(plan.items));
  if (plan.kind === 'Aggregate' && plan.groups.length === 0) {
    const grouped = groupByTags(plan, argumentDomainOf(left, args));
    return [
      join('left', left, grouped.plan, keysMatch(args, grouped.keys)),
      substitute(bindArguments(value, args), definitionsOf(grouped.results)),
    ];
  }
  const side = sideOf(left, subquery);
  const isPresent = named(TRUE, 'present');
  return [
    join('single', left, withItems(side.plan, [isPresent]), side.conditions),
    call('case', asNullable(isPresent.column), side.values[0], literal(null, subquery.type)),
  ];
}

function attachMark(left: Plan, right: Plan, conditions: readonly Expr[]): Attached {
  const mark = newColumn(field('exists', BOOLEAN, false));
  return [{ ...join('mark', left, right, conditions), mark }, mark];
}

/** Whether an IN that found no match is NULL rather than false: some comparison was NULL and none was false. */
function attachUnknown(left: Plan, subquery: Subquery): Attached {
  const side = sideOf(left, subquery);
  const tests = equalities(subquery, side);
  if (subquery.inputs.length > 1 || isInRecursion(subquery))
    return attachMark(left, side.plan, [...side.conditions, call('isnull', allOf(tests))]);
  // This maximum is NULL when the subquery has no rows.
  const hasNull = named(call('max', call('isnull', side.values[0])) as AggregateCall, 'has_null');
  const summary: Expr = {
    kind: 'Subquery',
    mode: 'scalar',
    plan: aggregate(side.plan, [], [hasNull]),
    testedCount: 0,
    inputs: [],
    type: BOOLEAN,
    nullable: true,
  };
  return [left, allOf([call('isnotnull', summary), anyOf([summary, call('isnull', subquery.inputs[0])])])];
}

/** A join evaluates its condition for each pair of rows, and a subquery may become several joins. */
function withInputsComputed(input: Plan, written: Subquery): { left: Plan; subquery: Subquery } {
  const { plan, rewrite } = computedFirst(input, written.inputs);
  return { left: plan, subquery: { ...written, inputs: written.inputs.map(rewrite) } };
}

/** As in Spark, an IN that is a value is never NULL: an unknown counts as a match under NOT, and otherwise as none. */
function attach(input: Plan, written: Subquery, isNegated: boolean): Attached {
  const { left, subquery } = withInputsComputed(input, written);
  if (subquery.mode === 'scalar') return attachScalar(left, subquery);
  const side = sideOf(left, subquery);
  const tests = equalities(subquery, side);
  const [marked, found] = attachMark(left, side.plan, [...side.conditions, ...tests]);
  if (!isNegated || !tests.some(({ nullable }) => nullable)) return [marked, found];
  const [plan, isUnknown] = attachUnknown(marked, subquery);
  return [plan, anyOf([found, isUnknown])];
}

/** Replaces the subqueries in an expression, innermost first, joining each to the input that `chooseInput` names. */
function attachAll(inputs: Plan[], expr: Expr, chooseInput: (subquery: Subquery) => number = () => 0): Expr {
  const negated = new Set(
    nodesOf(expr).flatMap((node) =>
      isCall(node, 'not') && node.inputs[0].kind === 'Subquery' ? [node.inputs[0].plan] : [],
    ),
  );
  return transformUp(expr, (node) => {
    if (!needsJoin(node)) return node;
    const index = chooseInput(node);
    const [plan, value] = attach(inputs[index], node, negated.has(node.plan));
    inputs[index] = plan;
    return value;
  });
}

function applyCondition(input: Plan, condition: Expr): Plan {
  const isNegated = isCall(condition, 'not');
  const tested = isNegated ? condition.inputs[0] : condition;
  if (!needsJoin(tested) || tested.mode === 'scalar' || tested.inputs.some(holdsJoinable)) {
    const inputs = [input];
    const rewritten = attachAll(inputs, condition);
    return filter(inputs[0], [rewritten]);
  }
  const { left, subquery } = withInputsComputed(input, tested);
  const side = sideOf(left, subquery);
  const tests = equalities(subquery, side);
  const joined = join(isNegated ? 'anti' : 'semi', left, side.plan, [...side.conditions, ...tests]);
  if (!isNegated || !tests.some(({ nullable }) => nullable)) return joined;
  const [plan, isUnknown] = attachUnknown(joined, subquery);
  return filter(plan, [call('not', isUnknown)]);
}

function applyConditions(input: Plan, conditions: readonly Expr[]): Plan {
  const goesFirst = (condition: Expr) => !holdsJoinable(condition) && !canFail(condition) && isDeterministic(condition);
  return conditions
    .filter((condition) => !goesFirst(condition))
    .reduce(applyCondition, filter(input, conditions.filter(goesFirst)));
}

function decorrelateJoin(plan: Join): Plan {
  const conditions = conjunctsOf(plan.condition);
  if (plan.joinType === 'inner')
    return applyConditions(
      { ...plan, condition: allOf(conditions.filter((expr) => !holdsJoinable(expr))) },
      conditions.filter(holdsJoinable),
    );
  const inputs = [...plan.inputs];
  const condition = attachAll(inputs, plan.condition, (subquery) => {
    const index = inputs.findIndex((input) => readsOnly(subquery, outputIdsOf(input)));
    if (index >= 0) return index;
    throw new SqlError(
      'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION',
      'A subquery in the condition of an outer join can use columns of only one side.',
    );
  });
  return { ...plan, inputs, condition };
}

function decorrelateLateral({ inputs: [left], joinType, subquery, columns, condition }: LateralJoin): Plan {
  const side = sideOf(left, subquery);
  const isPresent = named(TRUE, 'present');
  const values = new Map(columns.map(({ id }, i) => [id, side.values[i]]));
  const right = joinType === 'left' ? withItems(side.plan, [isPresent]) : side.plan;
  const joined = decorrelateJoin(join(joinType, left, right, [...side.conditions, substitute(condition, values)]));
  const padded = (value: Expr) =>
    joinType === 'left' ? call('case', asNullable(isPresent.column), value, literal(null, value.type)) : value;
  const items = columns.map((column, i) => ({ column, expr: padded(side.values[i]) }));
  return project(joined, [...outputOf(left).map(passed), ...items]);
}

function decorrelateNode(plan: Plan): Plan {
  if (plan.kind === 'LateralJoin') return decorrelateLateral(plan);
  if (plan.kind === 'Filter') return applyConditions(plan.inputs[0], conjunctsOf(plan.condition));
  if (plan.kind === 'Join') return decorrelateJoin(plan);
  const inputs = [...plan.inputs];
  return { ...mapExpressions(plan, (expr) => attachAll(inputs, expr)), inputs };
}

export function decorrelate(root: Plan): Plan {
  return transformUp(mapSubqueries(root, decorrelate), (plan) =>
    subqueriesOf(plan).some(needsJoin) ? keepColumns(decorrelateNode(plan), outputOf(plan)) : plan,
  );
}
