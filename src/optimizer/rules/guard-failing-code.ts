// Spark pushes every condition as far down as it goes, so code below a filter or a join never fails on a row that
// they remove. `pushFilters` holds back what is costly or can fail itself, and does not follow equalities. This rule
// closes the gap with guards, which are copies of such conditions, and it adds them only below code that can fail.

import { foldUp, nodesOf, replaceNodes, someNode, withInputs } from '../../core/tree.js';
import { call } from '../../logical/build.js';
import { expressionKey, uniqueExpressions } from '../../logical/canonical.js';
import { columnsIn, conjunctsOf, type Expr, idsOf, readsOnly } from '../../logical/expression.js';
import { expressionsOf, type Filter, filter, type Join, outputIdsOf, type Plan } from '../../logical/plan.js';
import { canFail, holdsFailingCode, isDeterministic, rejectsNulls } from '../../logical/properties.js';
import {
  conditionBelow,
  dropsUnmatched,
  existenceTestOf,
  impliedFor,
  needsJoin,
  treatsEqualValuesAlike,
} from '../conditions-below.js';
import { splitJoinCondition } from '../join-keys.js';
import { knownConditions } from '../known-conditions.js';
import { decorrelate } from '../subqueries/decorrelate.js';

/** A long chain of filters and projections would otherwise grow quadratically. */
const MAX_GUARDS = 32;

/** `a + b > 0` implies `a IS NOT NULL`. */
const notNullTests = (condition: Expr) =>
  columnsIn([condition])
    .filter((column) => column.nullable && rejectsNulls(condition, idsOf([column])))
    .map((column) => call('isnotnull', column));

/** The keys of a join as one input sees them. */
function keysOf({ condition, inputs }: Join, inputIndex: number): { own: Expr; other: Expr }[] {
  const [leftIds, rightIds] = inputs.map(outputIdsOf);
  return splitJoinCondition(condition, leftIds, rightIds).keys.map(({ left, right }) =>
    inputIndex === 0 ? { own: left, other: right } : { own: right, other: left },
  );
}

/** What a row of one input must meet to find a match that is wanted. `demands` are those on the join's output. */
function neededToMatch(join: Join, inputIndex: number, demands: readonly Expr[]): Expr[] {
  const ownIds = outputIdsOf(join.inputs[inputIndex]);
  const written = conjunctsOf(join.condition);
  const onOtherSide = [...written, ...demands.flatMap((demand) => conditionBelow(join, 1 - inputIndex, demand) ?? [])];
  const throughKeys = keysOf(join, inputIndex).flatMap(({ own, other }) => {
    const known = other.kind === 'Column' ? knownConditions(join.inputs[1 - inputIndex], other, other) : [];
    return [...onOtherSide, ...known]
      .filter((condition) => treatsEqualValuesAlike(condition, other) && !isSameEquality(condition, own, other))
      .map((condition) =>
        replaceNodes(condition, (node) => (expressionKey(node) === expressionKey(other) ? own : undefined)),
      );
  });
  const implied = written.flatMap((condition) => [...notNullTests(condition), ...impliedFor(ownIds, condition)]);
  return [...written, ...throughKeys, ...implied].filter((condition) => readsOnly(condition, ownIds));
}

const isSameEquality = (condition: Expr, a: Expr, b: Expr) =>
  `${condition.inputs.map(expressionKey).sort()}` === `${[a, b].map(expressionKey).sort()}`;

/** Those before the first nondeterministic one. Testing a later one early would change the rows for which it draws. */
function leadingConditions({ condition }: Filter): Expr[] {
  const conditions = conjunctsOf(condition);
  const end = conditions.findIndex((test) => !isDeterministic(test));
  return end < 0 ? conditions : conditions.slice(0, end);
}

/** Whether Spark tests the condition below the node that a filter stands on. */
function sinksBelow({ inputs: [node] }: Filter, condition: Expr): boolean {
  const holdsFiltersUp = node.kind === 'Aggregate' || node.kind === 'Window' || node.kind === 'Generate';
  return holdsFiltersUp && conditionBelow(node, 0, condition) !== undefined;
}

/** What a filter tests first, ahead of its conditions that can fail. */
function guardsWithin(plan: Filter): Expr[] {
  const failing = leadingConditions(plan).filter(canFail);
  // In `int(s) > n`, the cast need not run where `n` is NULL.
  const notNull = columnsIn(failing).length > 1 ? failing.flatMap(notNullTests) : [];
  return [...notNull, ...failing.slice(1).filter((condition) => sinksBelow(plan, condition))];
}

function demandsOnInput(plan: Plan, inputIndex: number, demands: readonly Expr[]): Expr[] {
  const inherited = demands.flatMap((demand) => conditionBelow(plan, inputIndex, demand) ?? []);
  if (plan.kind === 'Filter') return [...inherited, ...guardsWithin(plan)];
  const drops = plan.kind === 'Join' && dropsUnmatched(plan.joinType, inputIndex) && isDeterministic(plan.condition);
  return drops ? [...inherited, ...neededToMatch(plan, inputIndex, demands)] : inherited;
}

/** The expressions that can fail among those that a node evaluates for every row of one input. */
function failingOn(plan: Plan, inputIndex: number): Expr[] {
  if (plan.kind !== 'Join') return expressionsOf(plan).filter(canFail);
  return canFail(plan.condition)
    ? keysOf(plan, inputIndex)
        .map(({ own }) => own)
        .filter(canFail)
    : [];
}

/** What the node itself tests of each row of that input. It needs no guard for that, but the nodes below may. */
function ownConditions(plan: Plan, inputIndex: number): Expr[] {
  if (plan.kind === 'Filter') return leadingConditions(plan);
  return plan.kind === 'Join' && inputIndex === 0 ? existenceTestOf(plan) : [];
}

function isWorthPlacing(guard: Expr, plan: Plan, failing: readonly Expr[]): boolean {
  if (needsJoin(guard)) {
    // The keys of a join cannot fail leniently, and Spark does not move a join ahead of other joins and conditions.
    if (canFail(guard) || plan.kind === 'Join') return false;
    if (plan.kind === 'Filter' && !sinksBelow(plan, guard)) return false;
  }
  // A guard spares nothing that it must evaluate itself.
  return failing.some((expr) => !someNode(guard, (node) => expressionKey(node) === expressionKey(expr)));
}

/** A guard sees rows that its original would not, so it lets a row pass where it fails, and the original decides. */
const leniently = (guard: Expr) => (canFail(guard) ? call('$may_hold', guard) : guard);

/** Neighbouring filters are one, which lets a scan below them see all their conditions. */
function guarded(input: Plan, guards: readonly Expr[]): Plan {
  if (input.kind !== 'Filter' || !isDeterministic(input.condition)) return filter(input, guards);
  const conditions = conjunctsOf(input.condition);
  const all = uniqueExpressions([...conditions, ...guards]);
  return all.length === conditions.length ? input : filter(input.inputs[0], all);
}

function withGuards(plan: Plan, guardsByInput: readonly (readonly Expr[])[]): Plan {
  if (guardsByInput.every((guards) => guards.length === 0)) return plan;
  if (plan.kind === 'Filter' && isDeterministic(plan.condition))
    return filter(plan.inputs[0], uniqueExpressions([...guardsByInput[0], ...conjunctsOf(plan.condition)]));
  return withInputs(
    plan,
    plan.inputs.map((input, i) => guarded(input, guardsByInput[i])),
  );
}

/**
 * Before: Join(a.k = b.k, Filter(a.k = 1, a), Aggregate(b.k, sum(int(b.s)), b)).
 * After: the same, with Filter(b.k = 1) below the Aggregate.
 */
export function guardFailingCode(root: Plan): Plan {
  if (!holdsFailingCode(root)) return root;
  // A demand on a node is a condition that its rows must meet to have any effect on the result.
  const demands = new Map<Plan, readonly Expr[]>();
  const guardsByInput = new Map<Plan, Expr[][]>();
  for (const plan of nodesOf(root).filter(holdsFailingCode)) {
    const guards = plan.inputs.map((input, i) => {
      const failing = failingOn(plan, i);
      if (failing.length === 0 && !holdsFailingCode(input)) return [];
      const needed = uniqueExpressions(demandsOnInput(plan, i, demands.get(plan) ?? [])).slice(0, MAX_GUARDS);
      demands.set(input, [...ownConditions(plan, i), ...needed]);
      return needed.filter((guard) => isWorthPlacing(guard, plan, failing)).map(leniently);
    });
    guardsByInput.set(plan, guards);
  }
  const placed = [...guardsByInput.values()].flat(2);
  if (placed.length === 0) return root;
  const result = foldUp<Plan, Plan>(root, (plan, inputs) =>
    withGuards(withInputs(plan, inputs), guardsByInput.get(plan) ?? []),
  );
  return placed.some(needsJoin) ? decorrelate(result) : result;
}
