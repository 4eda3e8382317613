// Range checks that arithmetic and casts share, in both tiers.

import { bit } from '../columnar/loops.js';
import type { Code } from '../core/code.js';
import { integer, js } from '../core/code.js';
import { fitsPrecision, formatDecimal } from '../core/decimal.js';
import { SqlError } from '../core/errors.js';
import { type DataType, type DecimalType, INTEGRAL_BITS, type IntegralKind, typeSql } from '../core/types.js';
import { MAX_BIGINT } from '../core/values.js';
import { type Emitter, safeInteger } from './code.js';

/** Dates and year-month intervals are 32-bit; timestamps and day-time intervals 64-bit. */
const bitsOf = (type: DataType) =>
  INTEGRAL_BITS[type.kind as IntegralKind] ?? (type.kind === 'date' || type.kind === 'yearMonthInterval' ? 32 : 64);

/** Whether an integer lies in the range of `type`. */
export function rangeTest(type: DataType): (value: number | bigint) => boolean {
  if (type.kind === 'decimal') return (value) => fitsPrecision(BigInt(value), type.precision);
  const bound = 2 ** (bitsOf(type) - 1);
  return (value) => value >= -bound && value < bound;
}

export function overflow(type: DataType): SqlError {
  const reason = `The result does not fit ${typeSql(type)}. The try_ functions give NULL instead.`;
  if (type.kind === 'tinyint' || type.kind === 'smallint') return new SqlError('BINARY_ARITHMETIC_OVERFLOW', reason);
  if (type.kind.endsWith('Interval')) return new SqlError('INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION', reason);
  return new SqlError('ARITHMETIC_OVERFLOW', reason);
}

export function decimalOutOfRange(text: string, type: DecimalType): SqlError {
  return new SqlError('NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION', `${text} does not fit ${typeSql(type)}.`);
}

/** Passes on integers in the range of `type`, and throws Spark's overflow error for others. */
export function rangeCheck(type: DataType): <T extends number | bigint>(value: T) => T {
  const fits = rangeTest(type);
  return (value) => {
    if (fits(value)) return value;
    throw type.kind === 'decimal' ? decimalOutOfRange(formatDecimal(BigInt(value), type.scale), type) : overflow(type);
  };
}

/** The generated form of `rangeCheck`, which also leaves values beyond 2^53 to the exact tier. */
export function emitInRange(code: Code, type: DataType, emitter: Emitter): Code {
  if (type.kind === 'decimal') return safeInteger(code, emitter, 10 ** type.precision);
  if (bitsOf(type) === 64) return safeInteger(code, emitter);
  const value = emitter.local(code);
  const bound = integer(2 ** (bitsOf(type) - 1));
  emitter.require(js`${value} >= -${bound} && ${value} < ${bound}`);
  return value;
}

/** Multiplies or divides by a power of ten, rounding halves away from zero. */
export function emitRescale(value: Code, from: number, to: number, emitter: Emitter): Code | undefined {
  if (from === to) return value;
  if (Math.abs(to - from) > 15) return undefined;
  const factor = integer(10 ** Math.abs(to - from));
  return to > from ? safeInteger(js`${value} * ${factor}`, emitter) : emitDivideHalfUp(value, factor, emitter);
}

/** For safe integers, whose quotient never rounds to the next integer. On doubles, `%` is a slow call into C. */
export const emitRemainder = (a: Code, b: Code) => js`(${a} - Math.trunc(${a} / ${b}) * ${b})`;

/** For safe integers and a divisor that is not 0. Below 2^52 a quotient cannot round up to the next integer. */
export function emitDivideHalfUp(dividend: Code, divisor: Code, emitter: Emitter): Code {
  const shifted = safeInteger(js`2 * Math.abs(${dividend}) + Math.abs(${divisor})`, emitter, 2 ** 52);
  const size = emitter.local(js`Math.floor(${shifted} / (2 * Math.abs(${divisor})))`);
  return emitter.local(js`(${dividend} < 0) === (${divisor} < 0) ? ${size} : 0 - ${size}`);
}

/** The nearest BIGINT toward zero, as Java narrows numbers. */
export function saturated(value: number | bigint): bigint {
  if (value > MAX_BIGINT) return MAX_BIGINT;
  if (value < -MAX_BIGINT) return -MAX_BIGINT - 1n;
  return typeof value === 'number' ? BigInt(Math.trunc(value) || 0) : value;
}

/**
 * `value * factor` as a whole number, rounded as the decimal that `value` prints as. NaN if that has over 14 digits.
 * The half between two results then has at most 15, so it is what its nearest double prints as.
 */
export function scaledAndRounded(value: number, factor: number, halvesToEven: boolean): number {
  const size = Math.abs(value);
  const below = Math.floor(size * factor);
  if (!(below < 1e14)) return Number.NaN;
  const half = (below + 0.5) / factor;
  const rounded = below + bit(size > half || (size === half && !(halvesToEven && below % 2 === 0)));
  return value < 0 ? 0 - rounded : rounded;
}
