// What a condition on the rows that a node gives says about the rows that it takes.

import { nodesOf, someNode } from '../core/tree.js';
import { BOOLEAN, containsType, isFloating } from '../core/types.js';
import { call } from '../logical/build.js';
import { expressionKey, uniqueExpressions } from '../logical/canonical.js';
import {
  allOf,
  anyOf,
  type Column,
  columnsIn,
  conjunctsOf,
  definitionsOf,
  disjunctsOf,
  type Expr,
  idsOf,
  type Named,
  readsOnly,
  substitute,
  windowParts,
} from '../logical/expression.js';
import {
  type Expand,
  expressionsOf,
  filter,
  type Join,
  type JoinType,
  outputIdsOf,
  outputOf,
  type Plan,
  padsLeft,
  type Window,
} from '../logical/plan.js';
import { canFail, isDeterministic, isDeterministicPlan } from '../logical/properties.js';

/** Substituting may double a condition at each projection. */
const MAX_SUBSTITUTED_NODES = 500;

const SIGN_BLIND = new Set(['=', '<=>', '<', '<=', '>', '>=', 'in', 'isnull', 'isnotnull', 'isnan']);

/**
 * Whether `condition` gives one answer for all equal values of `key`. It need not for doubles, where 0.0 equals -0.0
 * and `string(key)` tells them apart.
 */
export function treatsEqualValuesAlike(condition: Expr, key: Expr): boolean {
  if (!containsType(key.type, isFloating)) return true;
  const isKey = (node: Expr) => expressionKey(node) === expressionKey(key);
  return !someNode(
    condition,
    (node) => node.inputs.some(isKey) && !(node.kind === 'Call' && SIGN_BLIND.has(node.name)),
  );
}

/** Whether `condition` keeps or drops whole groups, so that it may as well be tested on their rows. */
export const decidesByGroup = (condition: Expr, keys: readonly Column[]) =>
  readsOnly(condition, idsOf(keys)) && keys.every((key) => treatsEqualValuesAlike(condition, key));

export const partitionColumnsOf = ({ items }: Window) =>
  windowParts(items[0].expr).partitionBy.filter((key) => key.kind === 'Column');

/** `(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` implies `a.x = 1 OR a.x = 3`, which can be tested before the join. */
export function impliedFor(ids: ReadonlySet<number>, condition: Expr): Expr[] {
  const branches = disjunctsOf(condition).map((branch) =>
    conjunctsOf(branch).filter((expr) => readsOnly(expr, ids) && !canFail(expr)),
  );
  return branches.length > 1 && branches.every((branch) => branch.length > 0) ? [anyOf(branches.map(allOf))] : [];
}

/** Whether the join's own condition removes the rows of that input that do not meet it. */
export function dropsUnmatched(joinType: JoinType, inputIndex: number): boolean {
  if (inputIndex === 1) return !padsLeft(joinType);
  return joinType === 'inner' || joinType === 'right' || joinType === 'semi';
}

/** Whether each row that the join gives has the columns of one row of that input, and never NULLs in their place. */
export function givesRowsOf(joinType: JoinType, inputIndex: number): boolean {
  return inputIndex === 0 ? !padsLeft(joinType) : joinType === 'inner' || joinType === 'right';
}

function throughItems(condition: Expr, items: readonly Named[]): Expr | undefined {
  const substituted = substitute(condition, definitionsOf(items));
  const grows = nodesOf(substituted).length > Math.max(MAX_SUBSTITUTED_NODES, nodesOf(condition).length);
  return grows ? undefined : substituted;
}

/** Whether the expression holds a subquery that depends on the row, and so becomes a join. */
export const needsJoin = (expr: Expr) => someNode(expr, (node) => node.kind === 'Subquery' && node.inputs.length > 0);

/** A row is needed if any of its copies is. */
function throughExpand(condition: Expr, { columns, projections }: Expand): Expr | undefined {
  const ids = idsOf(columns);
  if (!columnsIn([condition]).some(({ id }) => ids.has(id))) return condition;
  if (needsJoin(condition) || projections.length * nodesOf(condition).length > MAX_SUBSTITUTED_NODES) return undefined;
  const copies = projections.map((exprs) => substitute(condition, new Map(columns.map(({ id }, i) => [id, exprs[i]]))));
  return anyOf(uniqueExpressions(copies));
}

/** What a semi or anti join asks of each left row, written as the EXISTS that it could have come from. */
export function existenceTestOf({ joinType, inputs, condition }: Join): Expr[] {
  const [left, right] = inputs;
  if (joinType !== 'semi' && joinType !== 'anti') return [];
  const leftIds = outputIdsOf(left);
  const args = columnsIn([condition]).filter(({ id }) => leftIds.has(id));
  if (args.length === 0 || canFail(condition) || !isDeterministic(condition) || !isDeterministicPlan(right)) return [];
  const outer = new Map(
    args.map(({ id, type, nullable }, index): [number, Expr] => [
      id,
      { kind: 'Outer', index, type, nullable, inputs: [] },
    ]),
  );
  const plan = filter(right, [substitute(condition, outer)]);
  const exists: Expr = {
    kind: 'Subquery',
    mode: 'exists',
    plan,
    testedCount: 0,
    inputs: args,
    type: BOOLEAN,
    nullable: false,
  };
  return [joinType === 'semi' ? exists : call('not', exists)];
}

/**
 * A condition on the rows of one input. Dropping those that fail it changes only output rows that fail `condition`.
 */
export function conditionBelow(plan: Plan, inputIndex: number, condition: Expr): Expr | undefined {
  if (!expressionsOf(plan).every(isDeterministic)) return undefined;
  const given = outputOf(plan.inputs[inputIndex]);
  switch (plan.kind) {
    case 'Project':
      return throughItems(condition, plan.items);
    case 'Aggregate': {
      const keys = plan.groups.map(({ column }) => column);
      return keys.length > 0 && decidesByGroup(condition, keys) ? throughItems(condition, plan.groups) : undefined;
    }
    case 'Window':
      return decidesByGroup(condition, partitionColumnsOf(plan)) ? condition : undefined;
    case 'Expand':
      return throughExpand(condition, plan);
    case 'Union':
      return substitute(condition, new Map(plan.output.map(({ id }, i) => [id, given[i]])));
    case 'Join':
    case 'Filter':
    case 'Sort':
    case 'Repartition':
    case 'Generate': {
      if (plan.kind === 'Join' && !givesRowsOf(plan.joinType, inputIndex)) return undefined;
      return readsOnly(condition, idsOf(given)) ? condition : undefined;
    }
    default:
      return undefined;
  }
}
