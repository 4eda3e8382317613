// A quotient of decimals that is at once rounded or compared does not need all its digits, and so stays narrow.

import type { Code } from '../../core/code.js';
import { integer, js } from '../../core/code.js';
import { BOOLEAN, type DecimalType } from '../../core/types.js';
import { type Emitter, type Operand, safeInteger } from '../../functions/code.js';
import { emitDivideHalfUp, emitRescale } from '../../functions/ranges.js';
import { type Call, type Expr, isCall, isLiteral, literal } from '../../logical/expression.js';

/** Inline code for a call, which takes the dividend and the divisor of the division in it. */
type Shortcut = (operands: readonly Operand[], emitter: Emitter) => Code | undefined;

const ORDERINGS = new Map([
  ['<', js`<`],
  ['<=', js`<`],
  ['>', js`>`],
  ['>=', js`>`],
]);

const isDecimalDivision = (expr: Expr) =>
  isCall(expr, '/') && [expr, ...expr.inputs].every(({ type }) => type.kind === 'decimal');
const decimalOf = ({ type }: Expr) => type as DecimalType;

/** For `round(a / b, n)`, and for a cast of `a / b` to fewer places. */
function rounded({ name, inputs: [division, places], type }: Call): Shortcut | undefined {
  const hasPlaces = !places || (places.kind === 'Literal' && Number(places.value ?? -1) >= 0);
  const rounds = name === 'cast' || (name === 'round' && hasPlaces);
  if (!rounds || type.kind !== 'decimal' || !isDecimalDivision(division)) return undefined;
  const quotient = decimalOf(division);
  const [left, right] = division.inputs.map(decimalOf);
  const droppedDigits = quotient.scale - type.scale;
  if (droppedDigits <= 0 || type.scale + right.scale < left.scale) return undefined;
  return ([a, b], emitter) => {
    // Spark rounds the quotient and then rounds again. With a divisor below this bound, rounding once gives the same.
    emitter.require(js`${b.value} !== 0 && Math.abs(${b.value}) < ${integer(10 ** Math.min(15, droppedDigits))}`);
    const dividend = emitRescale(a.value, left.scale, type.scale + right.scale, emitter);
    const bound = 10 ** Math.min(type.precision, quotient.precision - droppedDigits);
    return dividend && safeInteger(emitDivideHalfUp(dividend, b.value, emitter), emitter, bound);
  };
}

/** For `a / b > constant`. Doubles decide, except so near the constant that rounding might. */
function compared({ name, inputs: [tested, bound] }: Call): Shortcut | undefined {
  const operator = ORDERINGS.get(name);
  if (!operator || bound.kind !== 'Literal' || bound.type.kind !== 'decimal' || bound.value === null) return undefined;
  const division = isCall(tested, 'cast') ? tested.inputs[0] : tested;
  if (!isDecimalDivision(division)) return undefined;
  const [left, right] = division.inputs.map(decimalOf);
  const types = [division, tested].map(decimalOf);
  const limit = Number(bound.value) / 10 ** bound.type.scale;
  const margin = 2 / 10 ** Math.min(...types.map(({ scale }) => scale)) + Math.abs(limit) * 1e-13;
  const maxSize = 10 ** Math.min(...types.map(({ precision, scale }) => precision - scale)) / 2;
  return ([a, b], { constant, local, require }) => {
    const quotient = local(js`${a.value} / ${b.value} * ${constant(10 ** (right.scale - left.scale))}`);
    require(js`Math.abs(${quotient}) < ${constant(maxSize)}`);
    const difference = local(js`${quotient} - ${constant(limit)}`);
    require(js`Math.abs(${difference}) > ${constant(margin)}`);
    return js`${difference} ${operator} 0`;
  };
}

/** Before: `CASE WHEN b > 0 THEN a / b END > 0.1`. After: `CASE WHEN b > 0 THEN a / b > 0.1 END`, which has the shortcut. */
export function withComparisonInBranches(expr: Expr): Expr {
  const [choice, bound] = expr.inputs;
  const comparesChoice =
    expr.kind === 'Call' && ORDERINGS.has(expr.name) && isCall(choice, 'case') && bound.kind === 'Literal';
  if (!comparesChoice || !choice.inputs.some(isDecimalDivision)) return expr;
  const isResult = (i: number) => i % 2 === 1 || i === choice.inputs.length - 1;
  const inputs = choice.inputs.map((input, i): Expr => {
    if (!isResult(i)) return input;
    return isLiteral(input, null) ? literal(null, BOOLEAN) : { ...expr, inputs: [input, bound] };
  });
  return { ...choice, inputs, type: BOOLEAN, nullable: true };
}

export const quotientShortcutOf = (call: Call) => rounded(call) ?? compared(call);
