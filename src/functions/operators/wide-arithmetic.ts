// Arithmetic on vectors of BIGINTs and decimals that inline code cannot hold. Rows that fail are left to the exact tier.

import { scratch } from '../../columnar/allocator.js';
import { compareLimbs } from '../../columnar/compare-rows.js';
import { bit } from '../../columnar/loops.js';
import { newFlags, nullsOfAny } from '../../columnar/null-flags.js';
import { flatten, nullsOf } from '../../columnar/select.js';
import type { SliceLoop } from '../../columnar/slices.js';
import { inSlices } from '../../columnar/slices.js';
import type { NumberLane, NumberVector, Vector, WideVector } from '../../columnar/vector.js';
import { limbsOf, numberVector, wideVector, writeWide } from '../../columnar/vector.js';
import type { WideOperand } from '../../columnar/wide-numbers.js';
import {
  fits64Bits,
  MAX_SMALL_OPERAND,
  narrowest,
  newWideVector,
  POWERS_OF_TEN,
  WideNumber,
  wideOperand,
} from '../../columnar/wide-numbers.js';
import { approximated, asWide } from '../../columnar/words.js';
import type { Code } from '../../core/code.js';
import { compile, js } from '../../core/code.js';
import { pow10 } from '../../core/decimal.js';
import type { DataType, DecimalType } from '../../core/types.js';
import { isBigValued } from '../../core/types.js';
import type { BoundCall, VectorContext, VectorImplementation } from '../definition.js';
import { quotientsOfNarrow } from './wide-quotients.js';

/** It is outside the range of every type, so writing it to the highest limb makes `checkedWide` leave that row. */
export const FAILED_LIMB = 0x7fffffff;

export const scaleOf = (type: DataType) => (type.kind === 'decimal' ? type.scale : 0);

/** Leaves the rows whose value is outside the range of the type. */
export function checkedWide(wide: WideVector, type: DataType, context: VectorContext): Vector {
  const limbs = limbsOf(wide);
  const { length, nulls } = wide;
  if (type.kind === 'decimal') {
    const bounds = wideVector(new BigInt64Array(4));
    writeWide(bounds.words, 0, -pow10(type.precision));
    writeWide(bounds.words, 1, pow10(type.precision));
    const boundLimbs = limbsOf(bounds);
    for (let row = 0; row < length; row++) {
      const isInside =
        limbs[row * 4 + 3] < 0
          ? compareLimbs(limbs, row * 4, boundLimbs, 0) > 0
          : compareLimbs(limbs, row * 4, boundLimbs, 4) < 0;
      if (!isInside && !nulls?.[row]) context.leave(row);
    }
  } else {
    for (let row = 0; row < length; row++) if (!fits64Bits(limbs, row * 4) && !nulls?.[row]) context.leave(row);
  }
  return narrowest(wide);
}

function scaleSafely(start: number, end: number, _: number, values: NumberLane, factor: number, scaled: Float64Array) {
  for (let row = start; row < end; row++) {
    scaled[row] = values[row] * factor;
    if (!(Math.abs(scaled[row]) < 2 ** 53)) return -1;
  }
  return 0;
}

/** With `places` more decimal places, or fewer. The result is not checked. */
function rescaledWide(vector: Vector, places: number): WideVector {
  const flat = flatten(vector) as NumberVector | WideVector;
  if (flat.form === 'number' && places > 0 && places < POWERS_OF_TEN.length) {
    const values = scratch.allocate(Float64Array, flat.length);
    if (inSlices(scaleSafely, flat.length, flat.values, POWERS_OF_TEN[places], values) === 0)
      return asWide(numberVector(values, flat.nulls));
  }
  const source = asWide(flat);
  if (places === 0) return source;
  const result = newWideVector(source.length, source.nulls);
  const from = limbsOf(source);
  const limbs = limbsOf(result);
  const number = new WideNumber();
  for (let at = 0; at < limbs.length; at += 4) {
    number.load(from, at).rescale(places);
    if (!number.store(limbs, at)) limbs[at + 3] = FAILED_LIMB;
  }
  return result;
}

/** For a cast or a rounding that only moves the point. */
export const wideRescaling =
  ({ args, type }: BoundCall): VectorImplementation =>
  ([vector], _, context) =>
    checkedWide(rescaledWide(vector, scaleOf(type) - scaleOf(args[0].type)), type, context);

/** `flip` is -1 to subtract and 0 to add. An operand of over 126 bits fails, so that no sum wraps around. */
function addLimbs(
  start: number,
  end: number,
  _: number,
  a: WideOperand,
  b: WideOperand,
  flip: number,
  sums: Int32Array,
) {
  const { limbs: left, step: leftStep } = a;
  const { limbs: right, step: rightStep } = b;
  for (let row = start; row < end; row++) {
    const i = row * leftStep * 4;
    const j = row * rightStep * 4;
    let carry = flip & 1;
    for (let limb = 0; limb < 4; limb++) {
      const x = left[i + limb];
      const y = right[j + limb] ^ flip;
      const sum = (x + y + carry) | 0;
      sums[row * 4 + limb] = sum;
      carry = ((x & y) | ((x | y) & ~sum)) >>> 31;
    }
    if (((left[i + 3] + 0x40000000) | (right[j + 3] + 0x40000000)) < 0) sums[row * 4 + 3] = FAILED_LIMB;
  }
  return 0;
}

export function wideSums({ args, type }: BoundCall, subtracts: boolean): VectorImplementation {
  if (type.kind === 'bigint')
    return subtracts
      ? longOperation(js`x - y`, js`(x ^ y) & (x ^ z)`)
      : longOperation(js`x + y`, js`(x ^ z) & (y ^ z)`);
  const scale = Math.max(...args.map((arg) => scaleOf(arg.type)));
  return (vectors, rowCount, context) => {
    const [a, b] = vectors.map((vector, i) => {
      const places = scale - scaleOf(args[i].type);
      return wideOperand(places === 0 ? vector : rescaledWide(vector, places));
    });
    const sums = newWideVector(rowCount, nullsOfAny(vectors));
    inSlices(addLimbs, rowCount, a, b, subtracts ? -1 : 0, limbsOf(sums));
    if (scale === scaleOf(type)) return checkedWide(sums, type, context);
    // Rounding would hide which rows failed, so those are marked again.
    const unrounded = limbsOf(sums);
    const rounded = rescaledWide(sums, scaleOf(type) - scale);
    const limbs = limbsOf(rounded);
    for (let at = 3; at < limbs.length; at += 4) if (unrounded[at] === FAILED_LIMB) limbs[at] = FAILED_LIMB;
    return checkedWide(rounded, type, context);
  };
}

/** `negative`, or `abs` if it negates only what is below zero. */
export function wideNegation({ type }: BoundCall, onlyNegatives: boolean): VectorImplementation | undefined {
  if (!isBigValued(type)) return undefined;
  if (type.kind !== 'decimal')
    return onlyNegatives
      ? longOperation(js`(x ^ (x >> 63n)) - (x >> 63n)`, js`z`)
      : longOperation(js`0n - x`, js`x & z`);
  return ([vector], rowCount, context) => {
    const { limbs: from, step } = wideOperand(vector);
    const result = newWideVector(rowCount, nullsOf(vector));
    const limbs = limbsOf(result);
    for (let row = 0; row < rowCount; row++) {
      const flip = onlyNegatives ? from[row * step * 4 + 3] >> 31 : -1;
      for (let limb = 0, carry = flip & 1; limb < 4; limb++) {
        limbs[row * 4 + limb] = (from[row * step * 4 + limb] ^ flip) + carry;
        carry &= bit(limbs[row * 4 + limb] === 0);
      }
    }
    return checkedWide(result, type, context);
  };
}

export function wideProducts({ args, type }: BoundCall): VectorImplementation {
  const places = scaleOf(type) - scaleOf(args[0].type) - scaleOf(args[1].type);
  const [left, right, product] = Array.from({ length: 3 }, () => new WideNumber());
  return (vectors, rowCount, context) => {
    const [a, b] = vectors.map(wideOperand);
    const products = newWideVector(rowCount, nullsOfAny(vectors));
    const limbs = limbsOf(products);
    for (let row = 0; row < rowCount; row++) {
      product.setProduct(left.load(a.limbs, row * a.step * 4), right.load(b.limbs, row * b.step * 4));
      product.rescale(places);
      if (!product.store(limbs, row * 4)) limbs[row * 4 + 3] = FAILED_LIMB;
    }
    return checkedWide(products, type, context);
  };
}

/** The quotients of decimals, for divisors that are small operands. */
export function wideDecimalQuotients({ args, type }: BoundCall): VectorImplementation | undefined {
  const places = scaleOf(type) + scaleOf(args[1].type) - scaleOf(args[0].type);
  if (places < 0) return undefined;
  const number = new WideNumber();
  return (vectors, rowCount, context) => {
    const ofNarrow = quotientsOfNarrow(vectors, places, type as DecimalType);
    if (ofNarrow) return ofNarrow;
    const { limbs: dividends, step } = wideOperand(vectors[0]);
    const divisors = approximated(vectors[1]).values;
    const quotients = newWideVector(rowCount, nullsOfAny(vectors));
    const limbs = limbsOf(quotients);
    for (let row = 0; row < rowCount; row++) {
      const divisor = Math.abs(divisors[row]);
      limbs[row * 4 + 3] = FAILED_LIMB;
      if (!(divisor > 0 && divisor <= MAX_SMALL_OPERAND)) continue;
      number.load(dividends, row * step * 4).rescale(places);
      if (number.divide(divisor) * 2 >= divisor) number.multiplyAdd(1, 1);
      if (divisors[row] < 0) number.isNegative = !number.isNegative;
      if (!number.store(limbs, row * 4)) limbs[row * 4 + 3] = FAILED_LIMB;
    }
    return checkedWide(quotients, type, context);
  };
}

type LongLoop = SliceLoop<[a: BigInt64Array, aStep: number, b: BigInt64Array, bStep: number, results: BigInt64Array]>;

/** The high word of each row comes as the outcome of the test for failure. */
function extendSigns(
  start: number,
  end: number,
  _: number,
  limbs: Int32Array,
  nulls: Uint8Array,
  context: VectorContext,
) {
  for (let row = start; row < end; row++) {
    if (limbs[row * 4 + 3] < 0 && nulls[row] === 0) context.leave(row);
    limbs[row * 4 + 2] = limbs[row * 4 + 3] = limbs[row * 4 + 1] >> 31;
  }
  return 0;
}

/**
 * Computes `result` from BIGINTs `x` and `y`, and leaves the rows where `failure` is negative, which may read the
 * result as `z`. V8 compiles bigints that go straight from one BigInt64Array to another to the processor's own integers.
 */
export function longOperation(result: Code, failure = js`0n`, guard = js``): VectorImplementation {
  const loop = compile<LongLoop>(js`function operateOnLongs(start, end, _, a, aStep, b, bStep, results) {
    for (let row = start; row < end; row++) {
      const x = a[row * aStep], y = b[row * bStep];
      ${guard} results[row * 2] = BigInt.asIntN(64, ${result});
      const z = results[row * 2];
      results[row * 2 + 1] = BigInt.asIntN(64, ${failure});
    }
    return 0;
  }`);
  return (vectors, rowCount, context) => {
    const [a, b = a] = vectors.map(wideOperand);
    const results = newWideVector(rowCount, nullsOfAny(vectors));
    inSlices(loop, rowCount, a.words, a.step * 2, b.words, b.step * 2, results.words);
    inSlices(extendSigns, rowCount, limbsOf(results), results.nulls ?? newFlags(rowCount), context);
    return narrowest(results);
  };
}

/** It leaves the rows whose divisor is not positive. */
export const longDivision = (result: Code) => longOperation(result, js`y | (y - 1n)`, js`if (y > 0n)`);
