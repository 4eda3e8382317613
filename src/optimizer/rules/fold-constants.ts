import { constantValue } from '../../logical/evaluate.js';
import { type Expr, isLiteral, literal } from '../../logical/expression.js';
import { isCostly, propagatesNull } from '../../logical/properties.js';

/** Before: `x > 2 + 3`. After: `x > 5`. A call that fails stays, since no row may ever reach it. */
export function foldConstants(expr: Expr): Expr {
  if (expr.kind !== 'Call') return expr;
  if (propagatesNull(expr) && expr.inputs.some((input) => isLiteral(input, null))) return literal(null, expr.type);
  const value =
    expr.inputs.every(({ kind }) => kind === 'Literal') && !isCostly(expr) ? constantValue(expr) : undefined;
  return value === undefined ? expr : literal(value, expr.type);
}
