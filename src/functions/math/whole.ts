// Remainders, buckets and number bases.

import type { TextBuilder } from '../../columnar/text-builder.js';
import { js } from '../../core/code.js';
import { asDecimal, pow10 } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import { BIGINT, DAY_TIME, DOUBLE, INT, isIntegral, STRING, YEAR_MONTH } from '../../core/types.js';
import { MAX_BIGINT, type Value } from '../../core/values.js';
import { emitWritten, safeInteger, writing } from '../code.js';
import { defineScalar, TOTAL } from '../definition.js';
import { bitGroupTexts, writeBitGroups } from '../formats/byte-codes.js';
import { remainder } from '../operators/arithmetic.js';
import { longDivision } from '../operators/wide-arithmetic.js';
import { exactlyOrNull } from '../parameters.js';
import { emitRemainder, rangeCheck } from '../ranges.js';
import { isDigit } from '../string/bytes.js';

export const pmod = defineScalar({
  name: 'pmod',
  doc: 'The remainder of a division, made positive by adding the divisor.',
  overloads: remainder.overloads.map((overload) => ({
    ...overload,
    scalar: undefined,
    bind(call) {
      const divide = (overload.scalar ?? overload.bind!(call)) as (a: Value, b: Value) => number;
      const { type, args } = call;
      const factor = type.kind === 'decimal' ? pow10(type.scale - asDecimal(args[1].type).scale) : undefined;
      const fitted =
        type.kind === 'decimal' ? rangeCheck(type) : type.kind === 'float' ? Math.fround : (value: number) => value;
      // It is typed for numbers, but the same operators work on bigints.
      return (dividend: number, divisor: number) => {
        const rest = divide(dividend, divisor);
        if (!(rest < 0)) return rest;
        const step = factor ? ((BigInt(divisor) * factor) as unknown as number) : divisor;
        return fitted(fitted(rest + (step > 0 ? step : rest - rest)) % step);
      };
    },
    bindVector: ({ type }) => (type.kind === 'bigint' ? longDivision(js`x % y < 0n ? (x % y) + y : x % y`) : undefined),
    emit(operands, emitter, call) {
      if (!isIntegral(call.type) && call.type.kind !== 'double') return undefined;
      const [{ value: dividend }, { value: divisor }] = operands;
      emitter.require(js`${divisor} > 0`);
      const rest = emitter.local(
        call.type.kind === 'bigint' ? emitRemainder(dividend, divisor) : js`${dividend} % ${divisor}`,
      );
      if (call.type.kind === 'double') return js`${rest} < 0 ? (${rest} + ${divisor}) % ${divisor} : ${rest}`;
      return js`${rest} < 0 ? ${rest} + ${divisor} : ${rest}`;
    },
  })),
  examples: { 'pmod(0 - 7, 5)': '3', 'pmod(-2.5, 2)': '1.5' },
});

export const factorial = defineScalar({
  name: 'factorial',
  doc: 'The factorial of a number from 0 to 20, and otherwise NULL.',
  params: [INT],
  returns: BIGINT,
  neverFails: true,
  scalar(count: number) {
    if (count < 0 || count > 20) return null;
    return Array.from({ length: count }, (_, i) => BigInt(i + 1)).reduce((a, b) => a * b, 1n);
  },
  examples: { 'factorial(6)': '720' },
});

export const bin = defineScalar({
  name: 'bin',
  doc: "A BIGINT in binary digits, as two's complement.",
  params: [BIGINT],
  returns: STRING,
  ...TOTAL,
  scalar: (value: bigint) => BigInt.asUintN(64, value).toString(2),
  emit([{ value }], emitter) {
    return emitWritten(emitter, writeBitGroups, js`Math.floor(${value} / 2 ** 32)`, value, js`1`);
  },
  bindVector: () => bitGroupTexts(1),
  examples: { 'bin(10)': '1010' },
});

const MAX_UNSIGNED = 2n ** 64n - 1n;
const isBase = (base: number) => base >= 2 && base <= 36;

/** For the digits of a safe integer that is not negative. */
function writeInBase(out: TextBuilder, text: DataView, start: number, end: number, from: number, to: number): boolean {
  if (start === end || !isBase(from) || !isBase(to)) return false;
  let value = 0;
  for (let at = start; at < end; at++) {
    const byte = text.getUint8(at);
    const digit = isDigit(byte) ? byte - 0x30 : (byte | 0x20) - 0x57;
    if (digit >= from || (digit < 10 && !isDigit(byte))) return false;
    value = value * from + digit;
  }
  if (value >= 2 ** 52) return false;
  let unit = 1;
  while (unit * to <= value) unit *= to;
  for (; unit >= 1; unit /= to) {
    const digit = Math.floor(value / unit);
    out.appendByte(digit + (digit < 10 ? 0x30 : 0x37));
    value -= digit * unit;
  }
  return true;
}

export const conv = defineScalar({
  name: 'conv',
  doc: 'Converts a 64-bit number between bases from 2 to 36. It is unsigned unless the new base is negative.',
  params: [STRING, INT, INT],
  returns: STRING,
  scalar(input: string, from: number, to: number) {
    const text = input.replace(/^ +/, '');
    if (!isBase(from) || !isBase(Math.abs(to)) || text === '') return null;
    const isNegative = text.startsWith('-');
    let value = 0n;
    for (const character of text.slice(Number(isNegative))) {
      const digit = Number.parseInt(character, from);
      if (Number.isNaN(digit)) break;
      value = value * BigInt(from) + BigInt(digit);
      if (value > MAX_UNSIGNED) throw new SqlError('ARITHMETIC_OVERFLOW', `'${input}' does not fit 64 bits.`);
    }
    const signed = BigInt.asIntN(64, value);
    if (to < 0)
      return `${isNegative || signed < 0n ? '-' : ''}${(signed < 0n ? -signed : signed).toString(-to).toUpperCase()}`;
    if (isNegative) value = signed < 0n ? MAX_UNSIGNED : BigInt.asUintN(64, -value);
    return value.toString(to).toUpperCase();
  },
  emit: writing(writeInBase),
  examples: { "conv('ff', 16, 2)": '11111111' },
});

function bucketOf(position: number | bigint, first: number | bigint, last: number | bigint, count: bigint) {
  const value = Number(position);
  const start = Number(first);
  const end = Number(last);
  if (
    count <= 0n ||
    count === MAX_BIGINT ||
    Number.isNaN(value) ||
    start === end ||
    ![start, end].every(Number.isFinite)
  )
    return null;
  if (start < end ? value < start : value > start) return 0n;
  if (start < end ? value >= end : value <= end) return count + 1n;
  const bucket = Math.trunc((Number(count) * (value - start)) / (end - start));
  return Number.isFinite(bucket) ? BigInt(bucket) + 1n : 1n;
}

export const widthBucket = defineScalar({
  name: 'width_bucket',
  doc: 'The bucket of a value, from 1, when a range is cut into equal ones. Values outside get 0 or one more than their number.',
  overloads: [DOUBLE, ...[YEAR_MONTH, DAY_TIME].map((type) => exactlyOrNull(type, 'INTERVAL'))].map((bound) => ({
    params: [bound, bound, bound, BIGINT],
    returns: BIGINT,
    neverFails: true,
    scalar: bucketOf,
    emit([{ value }, { value: start }, { value: end }, { value: count }], emitter) {
      emitter.require(js`${count} > 0 && ${start} < ${end} && Math.abs(${end} - ${start}) < Infinity`);
      const inside = js`Math.trunc((${count} * (${value} - ${start})) / (${end} - ${start})) + 1`;
      return safeInteger(js`${value} < ${start} ? 0 : ${value} >= ${end} ? ${count} + 1 : ${inside}`, emitter);
    },
  })),
  examples: { 'width_bucket(35, 0, 100, 4)': '2' },
});
