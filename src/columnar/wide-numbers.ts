// Wide integers as operands and results of arithmetic, without bigints. Vectors may lie in scratch space.

import { scratch } from './allocator.js';
import { newFlags } from './null-flags.js';
import { flatten } from './select.js';
import { inSlices } from './slices.js';
import type { Nulls, NumberLane, NumberVector, Vector, WideVector } from './vector.js';
import { baseOf, limbsOf, numberVector, wideVector } from './vector.js';

/** Row i has its four limbs from `i * step * 4` on, and its two 64-bit words from `i * step * 2`. */
export type WideOperand = Readonly<{ limbs: Int32Array; words: BigInt64Array; step: 0 | 1 }>;

function widen(start: number, end: number, _: number, values: NumberLane, limbs: Int32Array): number {
  for (let row = start; row < end; row++) {
    const high = Math.floor(values[row] * 2 ** -32) | 0;
    limbs[row * 4] = values[row];
    limbs[row * 4 + 1] = high;
    limbs[row * 4 + 2] = limbs[row * 4 + 3] = high >> 31;
  }
  return 0;
}

/** Takes integers in any lane. A constant is not repeated. */
export function wideOperand(vector: Vector): WideOperand {
  const isConstant = baseOf(vector).length === 1;
  const flat = (isConstant ? baseOf(vector) : flatten(vector)) as NumberVector | WideVector;
  const wide = flat.form === 'wide' ? flat : newWideVector(flat.length, null);
  if (flat.form === 'number') inSlices(widen, flat.length, flat.values, limbsOf(wide));
  return { limbs: limbsOf(wide), words: wide.words, step: isConstant ? 0 : 1 };
}

export const newWideVector = (length: number, nulls: Nulls) =>
  wideVector(scratch.allocate(BigInt64Array, length * 2), nulls);

export const fits64Bits = (limbs: Int32Array, at: number) =>
  limbs[at + 2] === limbs[at + 1] >> 31 && limbs[at + 3] === limbs[at + 1] >> 31;

/** NaN unless the limbs at this place hold a safe integer. */
export function narrowValue(limbs: Int32Array, at: number): number {
  const value = limbs[at + 1] * 2 ** 32 + (limbs[at] >>> 0);
  return fits64Bits(limbs, at) && Math.abs(value) < 2 ** 53 ? value : Number.NaN;
}

function narrow(start: number, end: number, _: number, limbs: Int32Array, nulls: Uint8Array, values: Float64Array) {
  for (let row = start; row < end; row++) {
    values[row] = nulls[row] === 0 ? narrowValue(limbs, row * 4) : 0;
    if (Number.isNaN(values[row])) return -1;
  }
  return 0;
}

/** The vector in a narrow lane, if its values fit one. */
export function narrowest(wide: WideVector): NumberVector | WideVector {
  const { length, nulls } = wide;
  const values = scratch.allocate(Float64Array, length);
  return inSlices(narrow, length, limbsOf(wide), nulls ?? newFlags(length), values) < 0
    ? wide
    : numberVector(values, nulls);
}

const DIGIT_SPAN = 1 << 16;
/** Enough for a product of two decimals, and for one with 76 more places. */
const MAX_DIGITS = 28;
/** A digit times this, plus a carry, is still a safe integer. */
export const MAX_SMALL_OPERAND = 2 ** 36;
const PLACES_PER_STEP = 10;
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** One integer as a sign and digits of 16 bits. Its methods change it. */
export class WideNumber {
  isNegative = false;
  /** The digits in use, of which the last is not 0. */
  length = 0;
  readonly digits = new Int32Array(MAX_DIGITS);

  load(limbs: Int32Array, at: number): this {
    const { digits } = this;
    const flip = limbs[at + 3] >> 31;
    let carry = flip & 1;
    for (let i = 0; i < 4; i++) {
      const limb = limbs[at + i] ^ flip;
      const low = (limb & 0xffff) + carry;
      const high = (limb >>> 16) + (low >> 16);
      digits[i * 2] = low & 0xffff;
      digits[i * 2 + 1] = high & 0xffff;
      carry = high >> 16;
    }
    this.isNegative = flip !== 0;
    return this.#trimmed(8);
  }

  /** Gives false if it takes more than 127 bits. */
  store(limbs: Int32Array, at: number): boolean {
    const { digits, length } = this;
    for (let i = length; i < 8; i++) digits[i] = 0;
    const flip = this.isNegative ? -1 : 0;
    let carry = flip & 1;
    for (let i = 0; i < 4; i++) {
      const limb = (((digits[i * 2] | (digits[i * 2 + 1] << 16)) ^ flip) + carry) | 0;
      limbs[at + i] = limb;
      if (limb !== 0) carry = 0;
    }
    return length <= 8 && digits[7] < DIGIT_SPAN / 2;
  }

  #trimmed(mostDigits: number): this {
    let length = mostDigits;
    while (length > 0 && this.digits[length - 1] === 0) length--;
    this.length = length;
    return this;
  }

  /** Multiplies its size by one small operand, and adds another. */
  multiplyAdd(factor: number, added: number): void {
    const { digits } = this;
    let carry = added;
    let i = 0;
    for (; i < this.length || carry > 0; i++) {
      const sum = (i < this.length ? digits[i] * factor : 0) + carry;
      carry = Math.floor(sum / DIGIT_SPAN);
      digits[i] = sum - carry * DIGIT_SPAN;
    }
    this.#trimmed(i);
  }

  /** Divides its size by a small operand, and gives the remainder. */
  divide(divisor: number): number {
    const { digits } = this;
    let rest = 0;
    for (let i = this.length - 1; i >= 0; i--) {
      const dividend = rest * DIGIT_SPAN + digits[i];
      const digit = Math.floor(dividend / divisor);
      digits[i] = digit;
      rest = dividend - digit * divisor;
    }
    this.#trimmed(this.length);
    return rest;
  }

  setProduct(a: WideNumber, b: WideNumber): void {
    const { digits } = this;
    for (let j = 0; j < b.length; j++) digits[j] = 0;
    for (let i = 0; i < a.length; i++) {
      let carry = 0;
      for (let j = 0; j < b.length; j++) {
        const sum = (Math.imul(a.digits[i], b.digits[j]) + digits[i + j] + carry) | 0;
        digits[i + j] = sum & 0xffff;
        carry = sum >>> 16;
      }
      digits[i + b.length] = carry;
    }
    this.isNegative = a.isNegative !== b.isNegative;
    this.#trimmed(a.length + b.length);
  }

  /** Adds decimal places, or with a negative count drops them and rounds halves away from zero. */
  rescale(places: number): void {
    for (let left = places; left > 0; left -= PLACES_PER_STEP)
      this.multiplyAdd(POWERS_OF_TEN[Math.min(left, PLACES_PER_STEP)], 0);
    let isHalfOrMore = false;
    for (let left = -places; left > 0; left -= PLACES_PER_STEP) {
      const divisor = POWERS_OF_TEN[Math.min(left, PLACES_PER_STEP)];
      isHalfOrMore = this.divide(divisor) * 2 >= divisor;
    }
    if (isHalfOrMore) this.multiplyAdd(1, 1);
  }
}
