// Signs and rounding. Doubles are rounded as the decimals that they print as.

import { bit } from '../../columnar/loops.js';
import type { Code } from '../../core/code.js';
import { integer, js } from '../../core/code.js';
import { absolute, asDecimal, boundedDecimal, parseDecimal, pow10 } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import { BIGINT, type DataType, DOUBLE, decimalType, INT, isFloating, MAX_PRECISION } from '../../core/types.js';
import type { Emitter } from '../code.js';
import { emitCall, safeInteger } from '../code.js';
import { ANSI_INTERVAL, ANY, ANY_DECIMAL, NUMERIC } from '../coercion.js';
import { constantOrNull } from '../constants.js';
import { type Argument, type BoundCall, defineScalar, firstType, type ScalarOverload, TOTAL } from '../definition.js';
import { scaleOf, wideNegation, wideRescaling } from '../operators/wide-arithmetic.js';
import { AS_DECIMAL } from '../parameters.js';
import { emitInRange, emitRescale, overflow, rangeCheck, rangeTest, saturated, scaledAndRounded } from '../ranges.js';

export const abs = defineScalar({
  name: 'abs',
  doc: 'The absolute value of a number or an interval.',
  params: [[NUMERIC, ANSI_INTERVAL]],
  returns: firstType,
  nullable: 'withArguments',
  neverFails: ({ type }) => isFloating(type) || type.kind === 'decimal',
  bind({ type }) {
    if (isFloating(type)) return Math.abs;
    const fits = rangeTest(type);
    return (value: number | bigint) => {
      const size = value < 0 ? -value : value;
      if (fits(size)) return size;
      throw overflow(BIGINT);
    };
  },
  emit: ([{ value }], emitter, { type }) =>
    isFloating(type) ? js`Math.abs(${value})` : emitInRange(js`Math.abs(${value})`, type, emitter),
  bindVector: (call) => wideNegation(call, true),
  examples: { 'abs(2 - 7)': '5', 'abs(-1.50)': '1.50' },
});

/** Whether a quotient that was cut toward zero moves one away from it. The remainder is not 0. */
type Mode = (quotient: bigint, remainder: bigint, divisor: bigint) => boolean;

const halfUp: Mode = (_, remainder, divisor) => absolute(remainder) * 2n >= divisor;
const halfEven: Mode = (quotient, remainder, divisor) => absolute(remainder) * 2n + absolute(quotient % 2n) > divisor;
const upward: Mode = (_, remainder) => remainder > 0n;
const downward: Mode = (_, remainder) => remainder < 0n;

/** No number has digits this far from the point. */
const MAX_SHIFT = 1000;

function dropDigits(value: bigint, count: number, mode: Mode): bigint {
  const divisor = pow10(Math.min(count, MAX_SHIFT));
  const quotient = value / divisor;
  const remainder = value % divisor;
  return remainder !== 0n && mode(quotient, remainder, divisor) ? quotient + (value < 0n ? -1n : 1n) : quotient;
}

/** The result has the scale `places`, or 0 if that is negative, or `scale` if that is less. */
const roundUnscaled = (value: bigint, scale: number, places: number, mode: Mode) =>
  places >= scale ? value : dropDigits(value, scale - places, mode) * pow10(Math.min(Math.max(-places, 0), MAX_SHIFT));

function roundDouble(value: number, places: number, mode: Mode): number {
  if (!Number.isFinite(value)) return value;
  const { unscaled, scale } = parseDecimal(String(value))!;
  return places >= scale ? value + 0 : Number(`${dropDigits(unscaled, scale - places, mode)}e${-places}`);
}

const MAX_EXACT_PLACES = 15;

function doubleRounder(places: number, mode: Mode): (value: number) => number {
  if (places < 0 || places > MAX_EXACT_PLACES) return (value) => roundDouble(value, places, mode);
  const factor = 10 ** places;
  return (value) => {
    const scaled = scaledAndRounded(value, factor, mode === halfEven);
    return Number.isNaN(scaled) ? roundDouble(value, places, mode) : scaled / factor;
  };
}

/** `dropDigits` for a safe integer below 2^52 and a power of ten. */
function quotientBy(value: number, divisor: number, mode: Mode): number {
  const below = Math.floor(value / divisor);
  const rest = value - below * divisor;
  if (rest === 0 || mode === downward) return below;
  if (mode === upward || rest * 2 !== divisor) return below + bit(mode === upward || rest * 2 > divisor);
  return below + bit(mode === halfUp ? value > 0 : below % 2 !== 0);
}

function emitRounded(value: Code, { args, type }: BoundCall, mode: Mode, emitter: Emitter): Code | undefined {
  const places = placesOf(args);
  const droppedCount = Math.max(scaleOf(args[0].type) - places, 0);
  if (droppedCount === 0) return value;
  if (droppedCount > MAX_EXACT_PLACES) return undefined;
  const safe = safeInteger(value, emitter, 2 ** 52);
  const quotient = emitCall(emitter, quotientBy, safe, integer(10 ** droppedCount), emitter.constant(mode));
  return emitInRange(js`${quotient} * ${integer(10 ** Math.max(-places, 0))}`, type, emitter);
}

const placesOf = ([, places]: readonly Argument[]) =>
  places ? (constantOrNull<number>(places, 'The number of places') ?? 0) : 0;

function roundedType(args: readonly Argument[]): DataType {
  const [{ type }] = args;
  const places = placesOf(args);
  if (type.kind !== 'decimal') return type;
  const wholeDigits = type.precision - type.scale + 1;
  if (places < 0) return decimalType(Math.min(Math.max(wholeDigits, 1 - places), MAX_PRECISION), 0);
  const scale = Math.min(type.scale, places);
  return boundedDecimal(wholeDigits + scale, scale);
}

function rounderOf({ args, type }: BoundCall, mode: Mode) {
  const places = placesOf(args);
  if (isFloating(type)) {
    const round = doubleRounder(places, mode);
    return type.kind === 'float' ? (value: number) => Math.fround(round(value)) : round;
  }
  const { scale } = asDecimal(args[0].type);
  const check = rangeCheck(type.kind === 'decimal' ? type : BIGINT);
  const fits = rangeTest(type);
  return (value: number | bigint) => {
    const rounded = check(roundUnscaled(BigInt(value), scale, places, mode));
    if (!fits(rounded)) throw overflow(BIGINT);
    return typeof value === 'number' ? Number(rounded) : rounded;
  };
}

const toNearest = (name: string, mode: Mode, doc: string, examples: Record<string, string>) =>
  defineScalar({
    name,
    doc,
    display: ([value, places = '0']) => `${name}(${value}, ${places})`,
    params: [NUMERIC, INT],
    optional: 1,
    returns: roundedType,
    neverFails: ({ type }) => isFloating(type),
    bind: (call) => rounderOf(call, mode),
    emit([{ value }], emitter, call) {
      const { args, type } = call;
      if (isFloating(type)) return js`${emitter.constant(rounderOf(call, mode))}(${value})`;
      if (placesOf(args) < 0 || mode !== halfUp) return emitRounded(value, call, mode, emitter);
      return emitRescale(value, asDecimal(args[0].type).scale, asDecimal(type).scale, emitter);
    },
    bindVector: (call) =>
      call.type.kind === 'decimal' && mode === halfUp && Number(call.args[1] ? (call.args[1].constant ?? -1) : 0) >= 0
        ? wideRescaling(call)
        : undefined,
    examples,
  });

export const nearest = [
  toNearest('round', halfUp, 'Rounds to a number of places, with halves away from zero.', {
    'round(6.25, 1)': '6.3',
    'round(1250, -2)': '1300',
  }),
  toNearest('bround', halfEven, 'Rounds to a number of places, with halves to the even neighbour.', {
    'bround(6.25, 1)': '6.2',
  }),
];

function directed(mode: Mode): ScalarOverload[] {
  const round = mode === upward ? Math.ceil : Math.floor;
  const code = mode === upward ? js`Math.ceil` : js`Math.floor`;
  return [
    {
      params: [DOUBLE],
      returns: BIGINT,
      neverFails: true,
      scalar: (value: number) => saturated(round(value)),
      emit: ([{ value }], emitter) => safeInteger(js`${code}(${value}) + 0`, emitter),
    },
    { params: [BIGINT], returns: BIGINT, ...TOTAL, scalar: (value: bigint) => value, emit: ([{ value }]) => value },
    {
      params: [ANY_DECIMAL],
      returns: (args) => (asDecimal(args[0].type).scale === 0 ? args[0].type : roundedType(args)),
      ...TOTAL,
      bind: (call) => rounderOf(call, mode),
      emit([{ value }], emitter, { args }) {
        const { scale } = asDecimal(args[0].type);
        if (scale > MAX_EXACT_PLACES) return undefined;
        return js`${code}(${safeInteger(value, emitter, 2 ** 52)} / ${integer(10 ** scale)}) + 0`;
      },
    },
    {
      params: [AS_DECIMAL, ANY],
      returns(args) {
        if (args[1].type.kind === 'int' && typeof args[1].constant === 'number') return roundedType(args);
        throw new SqlError('NON_FOLDABLE_ARGUMENT', 'The number of places must be a constant INT.');
      },
      bind: (call) => rounderOf(call, mode),
      emit: ([{ value }], emitter, call) => emitRounded(value, call, mode, emitter),
    },
  ];
}

export const ceil = defineScalar({
  name: 'ceil',
  aliases: ['ceiling'],
  doc: 'Rounds up, to a whole number or to a number of places.',
  display: (args, name) => `${args.length === 1 && name === 'ceil' ? 'CEIL' : name}(${args.join(', ')})`,
  overloads: directed(upward),
  examples: { 'ceil(4.2)': '5', 'ceil(4.21, 1)': '4.3' },
});

export const floor = defineScalar({
  name: 'floor',
  doc: 'Rounds down, to a whole number or to a number of places.',
  display: (args) => `${args.length === 1 ? 'FLOOR' : 'floor'}(${args.join(', ')})`,
  overloads: directed(downward),
  examples: { 'floor(0 - 4.2)': '-5', 'floor(4.29, 1)': '4.2' },
});
