// CHAR(n) columns hold padded text, so what they are compared with is padded too.
import { limitedString } from '../core/declared-types.js';
import { BOOLEAN, type DataType, STRING } from '../core/types.js';
import { call } from '../logical/build.js';
import { constantValue } from '../logical/evaluate.js';
import { type Expr, literal } from '../logical/expression.js';

const COMPARISONS = new Set(['=', '==', '!=', '<>', '<', '<=', '>', '>=', '<=>', 'in']);

export const fittedToLength = (value: Expr, declared: DataType, isWrite: boolean): Expr =>
  call('$fit_length', value, literal(JSON.stringify(declared), STRING), literal(isWrite, BOOLEAN));

const charLengthOf = (expr: Expr) => (expr.kind === 'Column' ? expr.charLength : undefined);

/** Applies only when each operand is a CHAR column or a constant. */
export function paddedOperands(name: string, args: readonly Expr[]): readonly Expr[] {
  if (!COMPARISONS.has(name) || !args.some((arg) => charLengthOf(arg) !== undefined)) return args;
  const lengths = args.map((arg) => {
    const constant = constantValue(arg);
    return charLengthOf(arg) ?? (typeof constant === 'string' ? [...constant].length : undefined);
  });
  if (!lengths.every((length) => length !== undefined)) return args;
  const length = lengths.reduce((a, b) => Math.max(a, b));
  return args.map((arg, i) =>
    lengths[i] === length ? arg : fittedToLength(arg, limitedString({ name: 'char', length }), false),
  );
}
