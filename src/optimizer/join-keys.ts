// The parts of a join condition that a hash table can test.

import { isNumberLike, isText } from '../core/types.js';
import { columnsIn, conjunctsOf, disjunctsOf, type Expr, isCall, readsOnly } from '../logical/expression.js';
import { canFail, isDeterministic } from '../logical/properties.js';

export type JoinKey = Readonly<{ left: Expr; right: Expr; nullSafe: boolean }>;

/** The operands of a comparison by their side, if each reads one side and only that. */
function sidesOf({ inputs }: Expr, leftIds: ReadonlySet<number>, rightIds: ReadonlySet<number>) {
  const [left, right] = readsOnly(inputs[0], leftIds) ? inputs : inputs.toReversed();
  const readsBoth = inputs.every((side) => columnsIn([side]).length > 0);
  return readsBoth && readsOnly(left, leftIds) && readsOnly(right, rightIds) ? { left, right } : undefined;
}

export function splitJoinCondition(
  condition: Expr,
  leftIds: ReadonlySet<number>,
  rightIds: ReadonlySet<number>,
): { keys: JoinKey[]; rest: Expr[] } {
  const keys: JoinKey[] = [];
  const rest = conjunctsOf(condition).filter((conjunct) => {
    if (!(isCall(conjunct, '=') || isCall(conjunct, '<=>')) || !isDeterministic(conjunct)) return true;
    const sides = sidesOf(conjunct, leftIds, rightIds);
    if (!sides) return true;
    keys.push({ ...sides, nullSafe: conjunct.name === '<=>' });
    return false;
  });
  return { keys, rest };
}

/** `left < right`, or one of its three relatives. */
export type JoinInequality = Readonly<{ left: Expr; right: Expr; isLeftLess: boolean; isStrict: boolean }>;

const INEQUALITIES = ['<', '<=', '>', '>='];

/** The conditions that compare a value of one side with a value of the other. Undefined if there are none. */
export function inequalitiesIn(
  conditions: readonly Expr[],
  leftIds: ReadonlySet<number>,
  rightIds: ReadonlySet<number>,
): JoinInequality[] | undefined {
  if (!conditions.every(isDeterministic)) return undefined;
  const found = conditions.flatMap((condition) => {
    if (condition.kind !== 'Call' || !INEQUALITIES.includes(condition.name)) return [];
    const sides = sidesOf(condition, leftIds, rightIds);
    if (!sides || !(isNumberLike(sides.left.type) || isText(sides.left.type))) return [];
    const isLeftFirst = sides.left === condition.inputs[0];
    return [
      { ...sides, isLeftLess: condition.name.startsWith('<') === isLeftFirst, isStrict: !condition.name.endsWith('=') },
    ];
  });
  return found.length > 0 ? found : undefined;
}

const MAX_ALTERNATIVES = 16;

/** `a IN (b, c)` is `a = b OR a = c`. */
function casesOf(condition: Expr): Expr[] {
  if (!isCall(condition, 'in')) return disjunctsOf(condition);
  const [tested, ...items] = condition.inputs;
  return items.map((item) => ({ ...condition, name: '=', inputs: [tested, item] }));
}

/** The keys of each case of an OR, for the first condition whose cases all have some. */
export function alternativeKeysIn(
  conditions: readonly Expr[],
  leftIds: ReadonlySet<number>,
  rightIds: ReadonlySet<number>,
): JoinKey[][] | undefined {
  if (!conditions.every(isDeterministic)) return undefined;
  // Keys are computed for all rows, also for those that an earlier case would have kept from them.
  const isSafe = ({ left, right }: JoinKey) => !canFail(left) && !canFail(right);
  return conditions
    .map(casesOf)
    .filter((cases) => cases.length > 1 && cases.length <= MAX_ALTERNATIVES)
    .map((cases) => cases.map((one) => splitJoinCondition(one, leftIds, rightIds).keys.filter(isSafe)))
    .find((alternatives) => alternatives.every((keys) => keys.length > 0));
}
