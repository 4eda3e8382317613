import { isExactNumeric } from '../../core/types.js';
import { isLosslessCast } from '../../functions/cast/rules.js';
import { apply, call, castCall } from '../../logical/build.js';
import { expressionKey, uniqueExpressions } from '../../logical/canonical.js';
import { constantValue } from '../../logical/evaluate.js';
import {
  allOf,
  anyOf,
  type Call,
  columnsIn,
  conjunctsOf,
  disjunctsOf,
  type Expr,
  FALSE,
  isCall,
  isLiteral,
  literal,
  TRUE,
} from '../../logical/expression.js';
import { canFail, isDeterministic } from '../../logical/properties.js';

const NEGATIONS = new Map([
  ['<', '>='],
  ['<=', '>'],
  ['>', '<='],
  ['>=', '<'],
  ['isnull', 'isnotnull'],
  ['isnotnull', 'isnull'],
]);
const MIRRORED = new Map([
  ['<', '>'],
  ['<=', '>='],
  ['>', '<'],
  ['>=', '<='],
  ['=', '='],
  ['<=>', '<=>'],
]);

/** `(a AND b) OR (a AND c)` is `a AND (b OR c)`, which can show a join its key. */
function factored(disjuncts: readonly Expr[]): Expr | undefined {
  const branches = disjuncts.map(conjunctsOf);
  const common = branches[0].filter(
    (expr) =>
      !canFail(expr) &&
      branches.every((branch) => branch.some((other) => expressionKey(other) === expressionKey(expr))),
  );
  if (common.length === 0) return undefined;
  const keys = new Set(common.map(expressionKey));
  return allOf([
    ...common,
    anyOf(branches.map((branch) => allOf(branch.filter((expr) => !keys.has(expressionKey(expr)))))),
  ]);
}

/** Keys are slow to make, and equal operands must at least be the same function of the same columns. */
function mayRepeat(operands: readonly Expr[]): boolean {
  const outlines = operands.map((operand) => {
    const idTotal = columnsIn([operand]).reduce((total, { id }) => total + id, 0);
    return `${operand.kind === 'Call' ? operand.name : operand.kind} ${idTotal}`;
  });
  return new Set(outlines).size < outlines.length;
}

function simplifyConnective(expr: Call): Expr {
  const isOr = expr.name === 'or';
  const all = isOr ? disjunctsOf(expr) : conjunctsOf(expr);
  if (all.some((operand) => isLiteral(operand, isOr))) return isOr ? TRUE : FALSE;
  const open = all.filter((operand) => !isLiteral(operand, !isOr));
  const isPure = isDeterministic(expr);
  const operands = isPure && mayRepeat(open) ? uniqueExpressions(open) : open;
  const rewritten = isOr && isPure && operands.length > 1 ? factored(operands) : undefined;
  const isUnchanged =
    operands.length === expr.inputs.length && operands.every((operand, i) => operand === expr.inputs[i]);
  return rewritten ?? (isUnchanged ? expr : (isOr ? anyOf : allOf)(operands));
}

function negate(expr: Expr): Expr | undefined {
  if (expr.kind !== 'Call') return undefined;
  if (expr.name === 'not') return expr.inputs[0];
  if (expr.name === 'and' || expr.name === 'or')
    return (expr.name === 'or' ? allOf : anyOf)(expr.inputs.map((input) => negate(input) ?? call('not', input)));
  const opposite = NEGATIONS.get(expr.name);
  return opposite ? apply(opposite, expr.inputs) : undefined;
}

/** `cast(x AS BIGINT) = 5L` is `x = 5`, when each constant survives the way back to the column's type. */
function withoutWidening(expr: Call): Expr {
  const [widened, ...constants] = expr.inputs;
  if (!isCall(widened, 'cast') || !constants.every(({ kind }) => kind === 'Literal')) return expr;
  const [inner] = widened.inputs;
  if (!isExactNumeric(inner.type) || !isLosslessCast(inner.type, widened.type)) return expr;
  const convert = (value: Expr, to: Expr) =>
    literal(constantValue(castCall(value, to.type, true, () => undefined)) ?? null, to.type);
  const narrowed = constants.map((constant) => convert(constant, inner));
  const isExact = narrowed.every((value, i) => expressionKey(convert(value, widened)) === expressionKey(constants[i]));
  return isExact ? { ...expr, inputs: [inner, ...narrowed] } : expr;
}

/** Gives conditions one spelling: flat AND and OR, NOT pushed inward, the constant on the right and in the column's type. */
export function simplifyConditions(expr: Expr): Expr {
  if (expr.kind !== 'Call') return expr;
  const [first, second] = expr.inputs;
  if (expr.name === 'and' || expr.name === 'or') return simplifyConnective(expr);
  if (expr.name === 'not') return negate(first) ?? expr;
  if (expr.name === 'in') return expr.inputs.length === 2 ? call('=', first, second) : withoutWidening(expr);
  if (!MIRRORED.has(expr.name)) return expr;
  if (expr.name === '=' && isLiteral(second, true)) return first;
  if (expr.name === '=' && isLiteral(second, false)) return negate(first) ?? call('not', first);
  return first.kind === 'Literal' && second.kind !== 'Literal'
    ? { ...expr, name: MIRRORED.get(expr.name)!, inputs: [second, first] }
    : withoutWidening(expr);
}
