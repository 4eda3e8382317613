// Calls that can share their work, such as several JSON paths into one column, become fields of one call.

import { nodesOf, replaceNodes } from '../../core/tree.js';
import { field, INT, structType } from '../../core/types.js';
import { expressionKey } from '../../logical/canonical.js';
import { overloadOf } from '../../logical/evaluate.js';
import type { Call, Expr } from '../../logical/expression.js';
import { literal } from '../../logical/expression.js';
import { isDeterministic } from '../../logical/properties.js';

const jointNameOf = (expr: Expr) =>
  expr.kind === 'Call' && expr.inputs[1]?.kind === 'Literal' && !expr.inputs[1].nullable
    ? overloadOf(expr).together
    : undefined;

/** The constants of the calls that can be one, by their keys. */
type Group = Map<string, Expr>;

/** Before: `f(x, 'a'), f(x, 'b')`. After: `g(x, 'a', 'b').0, g(x, 'a', 'b').1`, in which `g` is computed once. */
export function withJointCalls(exprs: readonly Expr[]): readonly Expr[] {
  const groups = new Map<string, Group>();
  const groupKeyOf = (call: Expr) => `${jointNameOf(call)} ${expressionKey(call.inputs[0])}`;
  for (const call of exprs.flatMap(nodesOf)) {
    if (!jointNameOf(call) || !isDeterministic(call)) continue;
    const group: Group = groups.get(groupKeyOf(call)) ?? new Map();
    groups.set(groupKeyOf(call), group.set(expressionKey(call.inputs[1]), call.inputs[1]));
  }
  if (![...groups.values()].some(({ size }) => size > 1)) return exprs;

  function asField(call: Expr): Expr | undefined {
    const name = jointNameOf(call);
    const group = name && groups.get(groupKeyOf(call));
    if (!group || group.size === 1) return undefined;
    const type = structType(Array.from(group, (_, i) => field(`c${i}`, call.type)));
    const inputs = [rewritten(call.inputs[0]), ...group.values()];
    const joint: Call = { kind: 'Call', name, overload: 0, type, nullable: true, inputs };
    const index = literal([...group.keys()].indexOf(expressionKey(call.inputs[1])), INT);
    return { kind: 'Call', name: '$field', overload: 0, type: call.type, nullable: true, inputs: [joint, index] };
  }
  const rewritten = (expr: Expr): Expr => replaceNodes(expr, asField);
  return exprs.map(rewritten);
}
