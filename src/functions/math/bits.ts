// Bitwise operators and functions.

import { scratch } from '../../columnar/allocator.js';
import { nullsOf } from '../../columnar/select.js';
import { numberVector } from '../../columnar/vector.js';
import { wideOperand } from '../../columnar/wide-numbers.js';
import type { Code } from '../../core/code.js';
import { integer, js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { BIGINT, BOOLEAN, INT, INTEGRAL_BITS, type IntegralKind, isIntegral, TINYINT } from '../../core/types.js';
import { type Emitter, emitCall, safeInteger } from '../code.js';
import { ANY, INTEGRAL, widerType } from '../coercion.js';
import { defineScalar, firstType, infix, TOTAL } from '../definition.js';
import { longOperation } from '../operators/wide-arithmetic.js';
import { exactly } from '../parameters.js';

type Whole = number | bigint;

const bitwise = (name: string, symbol: Code, apply: (a: never, b: never) => Whole, doc: string, example: string) =>
  defineScalar({
    name,
    doc,
    display: infix(name),
    commutative: true,
    params: [ANY, ANY],
    coerce([a, b]) {
      const common = widerType(a.type, b.type);
      if (!common) return undefined;
      if (isIntegral(common) || common.kind === 'void') return common.kind === 'void' ? [INT, INT] : [common, common];
      throw new SqlError('DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE', `\`${name}\` takes whole numbers.`);
    },
    returns: firstType,
    ...TOTAL,
    scalar: apply,
    emit: ([{ value: a }, { value: b }], _, { type }) =>
      type.kind === 'bigint'
        ? js`(Math.floor(${a} / 2 ** 32) ${symbol} Math.floor(${b} / 2 ** 32)) * 2 ** 32 + ((${a} ${symbol} ${b}) >>> 0)`
        : js`${a} ${symbol} ${b}`,
    bindVector: ({ type }) => (type.kind === 'bigint' ? longOperation(js`x ${symbol} y`) : undefined),
    examples: { [`12 ${name} 10`]: example },
  });

export const bitOperators = [
  bitwise('&', js`&`, (a, b) => a & b, 'The bits that both numbers have.', '8'),
  bitwise('|', js`|`, (a, b) => a | b, 'The bits that either number has.', '14'),
  bitwise('^', js`^`, (a, b) => a ^ b, 'The bits that exactly one of the numbers has.', '6'),
];

export const complement = defineScalar({
  name: '~',
  doc: 'Inverts every bit.',
  display: ([value]) => `~${value}`,
  params: [INTEGRAL],
  returns: firstType,
  ...TOTAL,
  scalar: (value: Whole) => ~value,
  emit: ([{ value }], emitter) => safeInteger(js`-1 - ${value}`, emitter),
  bindVector: ({ type }) => (type.kind === 'bigint' ? longOperation(js`x ^ -1n`) : undefined),
  examples: { '~5': '-6' },
});

type Shift = Readonly<{
  symbol: Code;
  onInt(value: number, bits: number): number;
  onBigint(value: bigint, bits: bigint): bigint;
  emitBigint(value: Code, factor: Code, emitter: Emitter): Code;
}>;

const shifting = (name: string, doc: string, example: string, { symbol, onInt, onBigint, emitBigint }: Shift) =>
  defineScalar({
    name,
    aliases: [String(symbol)],
    doc: `${doc} The distance wraps at the width of the type.`,
    display: (args, written) => (written === name ? `${name}(${args.join(', ')})` : infix(written)(args)),
    params: [[INT, BIGINT], INT],
    returns: firstType,
    ...TOTAL,
    scalar: (value: Whole, bits: number) =>
      typeof value === 'number' ? onInt(value, bits) : BigInt.asIntN(64, onBigint(value, BigInt(bits & 63))),
    emit: ([{ value }, bits], emitter, { type }) =>
      type.kind === 'int'
        ? js`(${value} ${symbol} ${bits.value}) | 0`
        : emitBigint(value, js`2 ** (${bits.value} & 63)`, emitter),
    bindVector({ args, type }) {
      const bits = args[1].constant;
      if (type.kind !== 'bigint' || typeof bits !== 'number') return undefined;
      // V8 shifts a bigint in place only by a distance that it can see, and there are just 64 of them.
      const distance = js`${integer(bits & 63)}n`;
      return longOperation(
        name === 'shiftrightunsigned' ? js`BigInt.asUintN(64, x) >> ${distance}` : js`x ${symbol} ${distance}`,
      );
    },
    examples: { [`${name}(0 - 16, 2)`]: example },
  });

export const shifts = [
  shifting('shiftleft', 'Shifts bits to the left.', '-64', {
    symbol: js`<<`,
    onInt: (value, bits) => value << bits,
    onBigint: (value, bits) => value << bits,
    emitBigint: (value, factor, emitter) => safeInteger(js`${value} * ${factor}`, emitter),
  }),
  shifting('shiftright', 'Shifts bits to the right, keeping the sign.', '-4', {
    symbol: js`>>`,
    onInt: (value, bits) => value >> bits,
    onBigint: (value, bits) => value >> bits,
    emitBigint: (value, factor) => js`Math.floor(${value} / ${factor})`,
  }),
  shifting('shiftrightunsigned', 'Shifts bits to the right, filling with zeros.', '1073741820', {
    symbol: js`>>>`,
    onInt: (value, bits) => (value >>> bits) | 0,
    onBigint: (value, bits) => BigInt.asUintN(64, value) >> bits,
    emitBigint(value, factor, emitter) {
      emitter.require(js`${value} >= 0`);
      return js`Math.floor(${value} / ${factor})`;
    },
  }),
];

function setBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export const bitCount = defineScalar({
  name: 'bit_count',
  doc: 'The number of bits that are set, with the number taken as 64 bits wide.',
  params: [[INTEGRAL, exactly(BOOLEAN)]],
  returns: INT,
  ...TOTAL,
  scalar: (value: Whole | boolean) => BigInt.asUintN(64, BigInt(value)).toString(2).replaceAll('0', '').length,
  emit: ([{ value }], emitter) =>
    js`${emitCall(emitter, setBits, js`${value} | 0`)} + ${emitCall(emitter, setBits, js`Math.floor(${value} / 2 ** 32) | 0`)}`,
  bindVector:
    () =>
    ([vector], rowCount) => {
      const { limbs, step } = wideOperand(vector);
      const counts = scratch.allocate(Int32Array, rowCount);
      for (let row = 0; row < rowCount; row++)
        counts[row] = setBits(limbs[row * step * 4]) + setBits(limbs[row * step * 4 + 1]);
      return numberVector(counts, nullsOf(vector));
    },
  examples: { 'bit_count(13)': '3' },
});

export const bitGet = defineScalar({
  name: 'bit_get',
  aliases: ['getbit'],
  doc: 'The bit at a position, counted from 0 at the lowest.',
  params: [INTEGRAL, INT],
  returns: TINYINT,
  nullable: 'withArguments',
  bind({ args }) {
    const width = INTEGRAL_BITS[args[0].type.kind as IntegralKind];
    return (value: Whole, position: number) => {
      if (position >= 0 && position < width) return Number((BigInt(value) >> BigInt(position)) & 1n);
      throw new SqlError(
        'INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE',
        `The number has bits 0 to ${width - 1}, but no bit ${position}.`,
      );
    };
  },
  emit([{ value }, { value: position }], emitter, { args }) {
    emitter.require(js`${position} >>> 0 < ${integer(INTEGRAL_BITS[args[0].type.kind as IntegralKind])}`);
    return js`((${position} < 32 ? ${value} : Math.floor(${value} / 2 ** 32)) >> ${position}) & 1`;
  },
  examples: { 'bit_get(13, 1)': '0' },
});
