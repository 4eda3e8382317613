// The parts of a join condition that a hash table can test.
import { columnsIn, conjunctsOf, type Expr, isCall, readsOnly } from '../logical/expression.js';
import { isDeterministic } from '../logical/properties.js';

export type JoinKey = Readonly<{ left: Expr; right: Expr; nullSafe: boolean }>;

export function splitJoinCondition(
  condition: Expr,
  leftIds: ReadonlySet<number>,
  rightIds: ReadonlySet<number>,
): { keys: JoinKey[]; rest: Expr[] } {
  const keys: JoinKey[] = [];
  const rest = conjunctsOf(condition).filter((conjunct) => {
    if (!(isCall(conjunct, '=') || isCall(conjunct, '<=>')) || !isDeterministic(conjunct)) return true;
    const [left, right] = readsOnly(conjunct.inputs[0], leftIds) ? conjunct.inputs : conjunct.inputs.toReversed();
    if (
      !readsOnly(left, leftIds) ||
      !readsOnly(right, rightIds) ||
      conjunct.inputs.some((side) => columnsIn([side]).length === 0)
    )
      return true;
    keys.push({ left, right, nullSafe: conjunct.name === '<=>' });
    return false;
  });
  return { keys, rest };
}
