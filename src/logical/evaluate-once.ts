// A rewrite may copy a deterministic operand, which keeps comparisons plain for pushdown and for cache matching.
// Copies of a nondeterministic one would disagree, so every rewrite that copies operands goes through this file.

import { nodesOf, replaceNodes } from '../core/tree.js';
import { expressionKey, uniqueExpressions } from './canonical.js';
import { type Expr, isCall, type Lambda, named, type Variable } from './expression.js';
import { type Plan, withItems } from './plan.js';
import { isDeterministic } from './properties.js';

/** The inputs of these are evaluated by another node of the plan, which a variable does not reach. */
const isPlannedApart = ({ kind }: Expr) => kind === 'Aggregate' || kind === 'Window' || kind === 'Subquery';

/** How often one evaluation of `expr` may evaluate `operand`. A lambda may run any number of times. */
function useCount(expr: Expr, operand: Expr): number {
  if (expr === operand) return 1;
  if (isPlannedApart(expr)) return 0;
  const inputs = isCall(expr, '$let') ? [expr.inputs[0], ...expr.inputs[1].inputs] : expr.inputs;
  const count = inputs.reduce((sum, input) => sum + useCount(input, operand), 0);
  return expr.kind === 'Lambda' && count > 0 ? Number.POSITIVE_INFINITY : count;
}

function unusedSlot(expr: Expr): number {
  const slots = nodesOf(expr).flatMap((node) => {
    if (node.kind === 'Variable') return node.slot;
    return node.kind === 'Lambda' ? node.slots : [];
  });
  return slots.reduce((next, slot) => Math.max(next, slot + 1), 0);
}

function boundToVariable(expr: Expr, operand: Expr): Expr {
  const slot = unusedSlot(expr);
  const variable: Variable = { kind: 'Variable', slot, type: operand.type, nullable: operand.nullable, inputs: [] };
  const body = replaceNodes(expr, (node) => {
    if (node === operand) return variable;
    return isPlannedApart(node) ? node : undefined;
  });
  const { type, nullable } = expr;
  const lambda: Lambda = { kind: 'Lambda', slots: [slot], type, nullable, inputs: [body] };
  return { kind: 'Call', name: '$let', overload: 0, type, nullable, inputs: [operand, lambda] };
}

/**
 * For copies within one expression, which was built from these very `operands`.
 * Before: `rand() >= a AND rand() <= b`. After: `$let(rand(), x -> x >= a AND x <= b)`.
 */
export const evaluatingOnce = (expr: Expr, operands: readonly Expr[]): Expr =>
  operands
    .filter((operand) => !isDeterministic(operand) && useCount(expr, operand) > 1)
    .reduceRight(boundToVariable, expr);

/**
 * For copies in several expressions of a node. `plan` is `input` with a column for each nondeterministic operand,
 * and `rewrite` makes an expression read those columns.
 */
export function computedFirst(input: Plan, operands: readonly Expr[]): { plan: Plan; rewrite(expr: Expr): Expr } {
  const items = uniqueExpressions(operands.filter((operand) => !isDeterministic(operand))).map((operand) =>
    named(operand, 'operand'),
  );
  if (items.length === 0) return { plan: input, rewrite: (expr) => expr };
  const columns = new Map(items.map(({ column, expr }) => [expressionKey(expr), column]));
  return {
    plan: withItems(input, items),
    rewrite: (expr) => replaceNodes(expr, (node) => columns.get(expressionKey(node))),
  };
}
