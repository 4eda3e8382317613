// Arithmetic on numbers, with ANSI overflow errors and Spark's decimal result types.

import type { Code } from '../../core/code.js';
import { js } from '../../core/code.js';
import { adjustedDecimal, divideHalfUp, pow10, rescale } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import {
  BIGINT,
  type DataType,
  type DecimalType,
  DOUBLE,
  isFloating,
  isIntegral,
  isNumeric,
} from '../../core/types.js';
import { safeInteger } from '../code.js';
import { ANSI_INTERVAL, ANY, NUMERIC } from '../coercion.js';
import {
  INTERVAL_DIVIDE,
  INTERVAL_NEGATIVE,
  INTERVAL_QUOTIENT,
  INTERVAL_TIMES,
  intervalSums,
} from '../datetime/interval-operators.js';
import { DATETIME_MINUS, DATETIME_PLUS } from '../datetime/operators.js';
import type { BoundCall, VectorImplementation } from '../definition.js';
import { type Argument, defineScalar, firstType, infix, type ScalarOverload, TOTAL } from '../definition.js';
import { emitDivideHalfUp, emitInRange, emitRemainder, emitRescale, rangeCheck } from '../ranges.js';
import { commonOperands, decimalOperands, floatingOperands, integralOperands } from './numeric-operands.js';
import { longDivision, wideDecimalQuotients, wideNegation, wideProducts, wideSums } from './wide-arithmetic.js';

/** One JavaScript operator, which serves numbers and bigints alike. */
type Operation = Readonly<{
  apply(a: number, b: number): number;
  symbol: Code;
  divides?: 'DIVIDE_BY_ZERO' | 'REMAINDER_BY_ZERO';
  /** For BIGINTs and decimals that inline code cannot hold. */
  onWide?(call: BoundCall): VectorImplementation | undefined;
}>;
type Big = (a: bigint, b: bigint) => bigint;

const BINARY = { params: [ANY, ANY], nullable: 'withArguments' } as const;
const decimalsOf = (args: readonly Argument[]) => args.map(({ type }) => type as DecimalType);
const wholeDigits = ({ precision, scale }: DecimalType) => precision - scale;

function nonZero<T extends number | bigint>(divisor: T, condition: Operation['divides']): T {
  if (condition && Number(divisor) === 0)
    throw new SqlError(condition, 'Division by zero. try_divide and try_mod give NULL instead.');
  return divisor;
}

function floating(
  { apply, symbol, divides }: Operation,
  coerce: ScalarOverload['coerce'] = floatingOperands,
): ScalarOverload {
  return {
    ...BINARY,
    coerce,
    returns: firstType,
    neverFails: divides ? undefined : true,
    bind:
      ({ type }) =>
      (a: number, b: number) =>
        (type.kind === 'float' ? Math.fround : Number)(apply(a, nonZero(b, divides))),
    emit([a, b], emitter, { type }) {
      if (divides) emitter.require(js`${b.value} !== 0`);
      return type.kind === 'float'
        ? js`Math.fround(${a.value} ${symbol} ${b.value})`
        : js`${a.value} ${symbol} ${b.value}`;
    },
  };
}

function integral({ apply, symbol, divides, onWide }: Operation): ScalarOverload {
  return {
    ...BINARY,
    coerce: integralOperands,
    returns: firstType,
    bind({ type }) {
      const checked = rangeCheck(type);
      const exact = (a: number, b: number) => checked(apply(a, nonZero(b, divides)));
      return type.kind === 'bigint' ? exact : (a: number, b: number) => exact(a, b) | 0;
    },
    // A remainder by zero is NaN, which is in no range.
    emit: ([a, b], emitter, { type }) =>
      emitInRange(
        divides && type.kind === 'bigint' ? emitRemainder(a.value, b.value) : js`${a.value} ${symbol} ${b.value}`,
        type,
        emitter,
      ),
    bindVector: (call) => (call.type.kind === 'bigint' ? onWide?.(call) : undefined),
  };
}

/** `isAligned` operations bring both operands to the larger scale first; a product adds the scales. */
function decimal(
  { apply, symbol, divides, onWide }: Operation,
  returns: (a: DecimalType, b: DecimalType) => DecimalType,
  isAligned = true,
): ScalarOverload {
  const scalesOf = (args: readonly Argument[]) => {
    const [a, b] = decimalsOf(args).map(({ scale }) => scale);
    const common = Math.max(a, b);
    return isAligned ? { a, b, aTo: common, bTo: common, exact: common } : { a, b, aTo: a, bTo: b, exact: a + b };
  };
  return {
    ...BINARY,
    coerce: decimalOperands,
    returns: (args) => returns(...(decimalsOf(args) as [DecimalType, DecimalType])),
    neverFails: ({ type }) => !divides && (type as DecimalType).precision < 38,
    bind({ args, type }) {
      const { a, b, aTo, bTo, exact } = scalesOf(args);
      const checked = rangeCheck(type);
      return (x: bigint, y: bigint) =>
        checked(
          rescale(
            (apply as unknown as Big)(rescale(x, a, aTo), rescale(nonZero(y, divides), b, bTo)),
            exact,
            (type as DecimalType).scale,
          ),
        );
    },
    bindVector: onWide,
    emit([x, y], emitter, { args, type }) {
      const { a, b, aTo, bTo, exact } = scalesOf(args);
      const left = emitRescale(x.value, a, aTo, emitter);
      const right = emitRescale(y.value, b, bTo, emitter);
      return (
        left &&
        right &&
        emitRescale(safeInteger(js`${left} ${symbol} ${right}`, emitter), exact, (type as DecimalType).scale, emitter)
      );
    },
  };
}

const toDoubles = (accepts: (type: DataType) => boolean) => (args: readonly Argument[]) =>
  commonOperands(accepts)(args)?.map(() => DOUBLE);
const isVoid = ({ kind }: DataType) => kind === 'void';

function numeric(
  operation: Operation,
  returns: (a: DecimalType, b: DecimalType) => DecimalType,
  isAligned?: boolean,
): ScalarOverload[] {
  return [
    integral(operation),
    decimal(operation, returns, isAligned),
    floating(operation),
    floating(operation, toDoubles(isVoid)),
  ];
}

function sumType(a: DecimalType, b: DecimalType): DecimalType {
  const scale = Math.max(a.scale, b.scale);
  return adjustedDecimal(Math.max(wholeDigits(a), wholeDigits(b)) + scale + 1, scale);
}

export const plus = defineScalar({
  name: '+',
  doc: 'Adds. Fails when the result does not fit its type.',
  display: infix('+'),
  commutative: true,
  overloads: [
    ...numeric({ apply: (a, b) => a + b, symbol: js`+`, onWide: (call) => wideSums(call, false) }, sumType),
    ...DATETIME_PLUS,
    ...intervalSums(1),
  ],
  examples: { '20 + 22': '42', '0.1 + 0.25': '0.35', "DATE '2024-02-28' + 2": '2024-03-01' },
});

export const minus = defineScalar({
  name: '-',
  doc: 'Subtracts. Fails when the result does not fit its type.',
  display: infix('-'),
  overloads: [
    ...numeric({ apply: (a, b) => a - b, symbol: js`-`, onWide: (call) => wideSums(call, true) }, sumType),
    ...DATETIME_MINUS,
    ...intervalSums(-1),
  ],
  examples: { '1 - 0.05': '0.95', "DATE '2024-03-01' - INTERVAL '1' DAY": '2024-02-29' },
});

export const times = defineScalar({
  name: '*',
  doc: 'Multiplies. Fails when the result does not fit its type.',
  display: infix('*'),
  commutative: true,
  overloads: [
    ...numeric(
      { apply: (a, b) => a * b, symbol: js`*`, onWide: wideProducts },
      (a, b) => adjustedDecimal(a.precision + b.precision + 1, a.scale + b.scale),
      false,
    ),
    ...INTERVAL_TIMES,
  ],
  examples: { '6 * 7': '42', '1.5 * 1.5': '2.25', '3000000000 * 3000000000': '9000000000000000000' },
});

const wideRemainders = ({ type }: BoundCall) => (type.kind === 'bigint' ? longDivision(js`x % y`) : undefined);

export const remainder = defineScalar({
  name: '%',
  aliases: ['mod'],
  doc: 'The remainder of a division, with the sign of the dividend.',
  display: (args, name) => (name === '%' ? infix('%')(args) : `mod(${args.join(', ')})`),
  overloads: numeric(
    { apply: (a, b) => a % b, symbol: js`%`, divides: 'REMAINDER_BY_ZERO', onWide: wideRemainders },
    (a, b) => {
      const scale = Math.max(a.scale, b.scale);
      return adjustedDecimal(Math.min(wholeDigits(a), wholeDigits(b)) + scale, scale);
    },
  ),
  examples: { '-7 % 3': '-1', 'mod(5.5, 2)': '1.5' },
});

const decimalDivision: ScalarOverload = {
  ...BINARY,
  coerce: decimalOperands,
  returns(args) {
    const [a, b] = decimalsOf(args);
    const scale = Math.max(6, a.scale + b.precision + 1);
    return adjustedDecimal(wholeDigits(a) + b.scale + scale, scale);
  },
  bind({ args, type }) {
    const [a, b] = decimalsOf(args);
    const checked = rangeCheck(type);
    const up = pow10((type as DecimalType).scale + b.scale);
    const down = pow10(a.scale);
    return (x: bigint, y: bigint) => checked(divideHalfUp(x * up, nonZero(y, 'DIVIDE_BY_ZERO') * down));
  },
  neverFails: ({ args, type }) => Boolean(args[1].constant) && (type as DecimalType).precision < 38,
  bindVector: wideDecimalQuotients,
  emit([x, y], emitter, { args, type }) {
    const [a, b] = decimalsOf(args);
    const scale = (type as DecimalType).scale + b.scale;
    const dividend = scale >= a.scale ? emitRescale(x.value, a.scale, scale, emitter) : undefined;
    emitter.require(js`${y.value} !== 0`);
    return dividend && emitDivideHalfUp(dividend, y.value, emitter);
  },
};

export const divide = defineScalar({
  name: '/',
  doc: 'Divides, giving a DOUBLE unless an operand is a DECIMAL. Fails on division by zero.',
  display: infix('/'),
  overloads: [
    decimalDivision,
    floating(
      { apply: (a, b) => a / b, symbol: js`/`, divides: 'DIVIDE_BY_ZERO' },
      toDoubles((type) => isNumeric(type) || isVoid(type)),
    ),
    ...INTERVAL_DIVIDE,
  ],
  examples: { '7 / 2': '3.5', '2.0 / 3': '0.666667' },
});

export const integerDivide = defineScalar({
  name: 'div',
  doc: 'Divides and drops the fraction, giving a BIGINT.',
  display: infix('div'),
  overloads: [
    {
      ...BINARY,
      returns: BIGINT,
      coerce: (args) =>
        decimalOperands(args) ?? commonOperands((type) => isIntegral(type) || isVoid(type))(args)?.map(() => BIGINT),
      bind({ args }) {
        const [a, b] = args.map(({ type }) => (type.kind === 'decimal' ? type.scale : 0));
        const checked = rangeCheck(BIGINT);
        return (x: bigint, y: bigint) => checked((x * pow10(b)) / (nonZero(y, 'DIVIDE_BY_ZERO') * pow10(a)));
      },
      emit: ([a, b], emitter, { args }) =>
        args[0].type.kind === 'bigint' ? safeInteger(js`Math.trunc(${a.value} / ${b.value}) + 0`, emitter) : undefined,
      bindVector: ({ args }) => (args[0].type.kind === 'bigint' ? longDivision(js`x / y`) : undefined),
    },
    INTERVAL_QUOTIENT,
  ],
  examples: { '-7 div 2': '-3' },
});

export const negative = defineScalar({
  name: 'negative',
  doc: 'Changes the sign. Also written `-value`.',
  display: ([value], name) => (name === '-' ? `(- ${value})` : `negative(${value})`),
  overloads: [
    {
      params: [[NUMERIC, ANSI_INTERVAL]],
      returns: firstType,
      nullable: 'withArguments',
      bind({ type }) {
        const checked = rangeCheck(type);
        return isFloating(type)
          ? (value: number) => -value
          : (value: number | bigint) => checked(typeof value === 'bigint' ? -value : 0 - value);
      },
      emit: ([{ value }], emitter, { type }) =>
        isFloating(type) ? js`-${value}` : emitInRange(js`0 - ${value}`, type, emitter),
      bindVector: (call) => wideNegation(call, false),
    },
    INTERVAL_NEGATIVE,
  ],
  examples: { 'negative(2.5)': '-2.5' },
});

export const positive = defineScalar({
  name: 'positive',
  doc: 'Gives its argument. Also written `+value`.',
  display: ([value]) => `(+ ${value})`,
  params: [[NUMERIC, ANSI_INTERVAL, ...INTERVAL_NEGATIVE.params.flat()]],
  returns: firstType,
  ...TOTAL,
  scalar: (value: number) => value,
  emit: ([operand]) => operand,
  bindVector:
    () =>
    ([vector]) =>
      vector,
  examples: { 'positive(-3)': '-3' },
});
