// Functions of doubles.

import { interleave } from '../../columnar/interleave.js';
import { flaggedRows, newFlags } from '../../columnar/null-flags.js';
import { flatten } from '../../columnar/select.js';
import type { NumberVector } from '../../columnar/vector.js';
import { FALSE, js } from '../../core/code.js';
import { BOOLEAN, DOUBLE, FLOAT } from '../../core/types.js';
import { ANSI_INTERVAL, toCommonType } from '../coercion.js';
import { defineMacro, defineScalar, firstType, TOTAL } from '../definition.js';
import { cosh, exp, pow } from './strict-math.js';

const capitals = (name: string) => (args: readonly string[]) => `${name.toUpperCase()}(${args.join(', ')})`;

const real = (name: string, doc: string, apply: (...values: number[]) => number, args: string, result: string) =>
  defineScalar({
    name,
    doc,
    display: capitals(name),
    params: args.split(',').map(() => DOUBLE),
    returns: DOUBLE,
    neverFails: true,
    scalar: apply,
    emit: ([a, b], emitter) => js`${emitter.constant(apply)}(${a.value}${b ? js`, ${b.value}` : js``})`,
    examples: { [`${name}(${args})`]: result },
  });

function rint(value: number): number {
  const rounded = Math.round(value);
  if (rounded - value !== 0.5 || rounded % 2 === 0) return rounded;
  return rounded - 1;
}

function asinh(value: number): number {
  const size = Math.abs(value);
  if (size >= Math.sqrt(Number.MAX_VALUE) - 1) return Math.sign(value) * (Math.log(size) + Math.LN2);
  return Math.log(value + Math.sqrt(value * value + 1));
}

function acosh(value: number): number {
  if (value < 1) return Number.NaN;
  return value >= Math.sqrt(Number.MAX_VALUE)
    ? Math.log(value) + Math.LN2
    : Math.log(value + Math.sqrt(value * value - 1));
}

/** Math.hypot scales its arguments first, which costs the last digit. */
function hypot(a: number, b: number): number {
  const squares = a * a + b * b;
  return squares > 1e-290 && squares < 1e290 ? Math.sqrt(squares) : Math.hypot(a, b);
}

export const reals = [
  real('sqrt', 'The square root.', Math.sqrt, '49', '7.0'),
  real('cbrt', 'The cube root.', Math.cbrt, '64', '4.0'),
  real('exp', 'e to a power.', exp, '0', '1.0'),
  real('expm1', 'e to a power, minus 1.', Math.expm1, '0', '0.0'),
  real('sin', 'The sine of an angle in radians.', Math.sin, '0', '0.0'),
  real('cos', 'The cosine of an angle in radians.', Math.cos, '0', '1.0'),
  real('tan', 'The tangent of an angle in radians.', Math.tan, '0', '0.0'),
  real('cot', 'The cotangent of an angle in radians.', (x) => 1 / Math.tan(x), '0', 'Infinity'),
  real('sec', 'The secant of an angle in radians.', (x) => 1 / Math.cos(x), '0', '1.0'),
  real('csc', 'The cosecant of an angle in radians.', (x) => 1 / Math.sin(x), '0', 'Infinity'),
  real('asin', 'The inverse sine, in radians.', Math.asin, '3', 'NaN'),
  real('acos', 'The inverse cosine, in radians.', Math.acos, '1', '0.0'),
  real('atan', 'The inverse tangent, in radians.', Math.atan, '0', '0.0'),
  real('atan2', 'The angle of the point with the given y and x.', (y, x) => Math.atan2(y + 0, x + 0), '0, 5', '0.0'),
  real('sinh', 'The hyperbolic sine.', Math.sinh, '0', '0.0'),
  real('cosh', 'The hyperbolic cosine.', cosh, '0', '1.0'),
  real('tanh', 'The hyperbolic tangent.', Math.tanh, '99', '1.0'),
  real('asinh', 'The inverse hyperbolic sine.', asinh, '0', '0.0'),
  real('acosh', 'The inverse hyperbolic cosine.', acosh, '1', '0.0'),
  real('atanh', 'The inverse hyperbolic tangent.', (x) => 0.5 * (Math.log1p(x) - Math.log1p(-x)), '1', 'Infinity'),
  real('degrees', 'Converts radians to degrees.', (x) => x * (180 / Math.PI), 'pi()', '180.0'),
  real('radians', 'Converts degrees to radians.', (x) => x * (Math.PI / 180), '90', '1.5707963267948966'),
  real('hypot', 'The square root of the sum of two squares.', hypot, '5, 12', '13.0'),
  { ...real('rint', 'The nearest whole number, with halves to the even one.', rint, '6.5', '6.0'), display: undefined },
  {
    ...real('power', 'The first argument to the power of the second.', pow, '3, 4', '81.0'),
    aliases: ['pow'],
    display: (args: readonly string[], name: string) => `${name === 'pow' ? name : 'POWER'}(${args.join(', ')})`,
  },
];

const logarithm = (name: string, doc: string, apply: (value: number) => number, bound: number, example: string) =>
  defineScalar({
    name,
    doc,
    display: name === 'ln' ? undefined : capitals(name),
    params: [DOUBLE],
    returns: DOUBLE,
    neverFails: true,
    scalar: (value: number) => (value <= bound ? null : apply(value)),
    emit([{ value }], emitter) {
      emitter.nullIf(js`${value} <= ${emitter.constant(bound)}`);
      return js`${emitter.constant(apply)}(${value})`;
    },
    examples: { [`${name}(1)`]: example, [`${name}(-1)`]: 'NULL' },
  });

export const logarithms = [
  logarithm('ln', 'The natural logarithm of a positive number.', Math.log, 0, '0.0'),
  logarithm('log10', 'The logarithm to base 10.', Math.log10, 0, '0.0'),
  logarithm('log2', 'The logarithm to base 2.', (x) => Math.log(x) / Math.LN2, 0, '0.0'),
  logarithm('log1p', 'The natural logarithm of 1 plus a number.', Math.log1p, -1, '0.6931471805599453'),
];

export const log = defineScalar({
  name: 'log',
  doc: 'The logarithm of the last argument, to the base that comes before it or to e.',
  display: (args) => `LOG(${args.length === 1 ? 'E(), ' : ''}${args.join(', ')})`,
  overloads: [
    logarithms[0].overloads[0],
    {
      params: [DOUBLE, DOUBLE],
      returns: DOUBLE,
      neverFails: true,
      scalar: (base: number, value: number) => (base <= 0 || value <= 0 ? null : Math.log(value) / Math.log(base)),
      emit([base, { value }], emitter) {
        emitter.nullIf(js`${base.value} <= 0 || ${value} <= 0`);
        return js`Math.log(${value}) / Math.log(${base.value})`;
      },
    },
  ],
  examples: { 'log(2, 16)': '4.0' },
});

const constant = (name: string, doc: string, value: number) =>
  defineMacro({
    name,
    doc,
    display: capitals(name),
    arity: [0, 0],
    expand: (_, { literal }) => literal(value, DOUBLE),
    examples: { [`${name}()`]: String(value) },
  });

export const constants = [constant('pi', 'The number π.', Math.PI), constant('e', "Euler's number.", Math.E)];

export const signum = defineScalar({
  name: 'signum',
  aliases: ['sign'],
  doc: '-1, 0 or 1, as a number or an interval is negative, zero or positive.',
  display: ([value], name) => `${name === 'sign' ? name : 'SIGNUM'}(${value})`,
  params: [[DOUBLE, ANSI_INTERVAL]],
  returns: DOUBLE,
  neverFails: true,
  scalar: (value: number | bigint) => Math.sign(Number(value)),
  emit: ([{ value }], _, { args }) => (args[0].type.kind === 'double' ? js`Math.sign(${value})` : undefined),
  examples: { 'signum(2 - 9)': '-1.0' },
});

export const isnan = defineScalar({
  name: 'isnan',
  doc: 'Whether a number is NaN. It is false for NULL.',
  params: [[DOUBLE, FLOAT]],
  returns: BOOLEAN,
  nullable: 'never',
  neverFails: true,
  seesNulls: true,
  scalar: Number.isNaN,
  emitWithNulls: ([{ value, isNull }]) => ({ value: js`(!${isNull} && ${value} !== ${value})`, isNull: FALSE }),
  examples: { 'isnan(sqrt(-4))': 'true' },
});

export const nanvl = defineScalar({
  name: 'nanvl',
  doc: 'The first argument, or the second if the first is NaN.',
  params: [
    [DOUBLE, FLOAT],
    [DOUBLE, FLOAT],
  ],
  coerce: toCommonType,
  returns: firstType,
  ...TOTAL,
  bindLazy:
    (_, [first, second]) =>
    (row) => {
      const value = first(row);
      return Number.isNaN(value) ? second(row) : value;
    },
  bindLazyVector:
    ({ type }) =>
    ([first, second], rowCount) => {
      const numbers = flatten(first()) as NumberVector;
      const { values, nulls } = numbers;
      const isReplaced = newFlags(rowCount);
      for (let row = 0; row < rowCount; row++) if (Number.isNaN(values[row]) && !nulls?.[row]) isReplaced[row] = 1;
      const rows = flaggedRows(isReplaced, 1);
      return interleave([{ values: numbers }, { rows, values: second(rows) }], rowCount, type);
    },
  examples: { 'nanvl(sqrt(-4), 0)': '0.0' },
});
